/* A context's tuning in the cache and in packs. */
#ifndef EK_RUNTIME_STORED_TUNING_H
#define EK_RUNTIME_STORED_TUNING_H

#include "src/runtime/context.h"

/* Packs and the cache keep a context's tuning under this key. */
ek_key ek_tuning_key(const ekiln_context *context);

/* Replaces `tuning` if the cache has a valid one. */
void ek_tuning_load(const ekiln_context *context, ek_tuning *tuning);

/* For a new context: that of its packs if any was built for it, and else the cache's. */
ek_tuning ek_tuning_find(const ekiln_context *context);

/* The tunings whose kernels a prebuild holds: the newest, and then the others that the context or
 * a later one could be left with. Returns how many there are. */
enum {
    EK_PREBUILT_TUNINGS = 3
};
size_t ek_tunings_to_prebuild(const ekiln_context *context, ek_tuning tunings[EK_PREBUILT_TUNINGS]);

#endif
