#include "src/runtime/stored_tuning.h"

#include "src/cache/pack.h"

#include <stdio.h>
#include <stdlib.h>

ek_key ek_tuning_key(const ekiln_context *context)
{
    char features[32];
    snprintf(features, sizeof features, "without %llu",
             (unsigned long long)context->avoided_features);
    return ek_context_key(context, "tuning", features);
}

static void take_if_valid(const ekiln_context *context, const void *bytes, size_t size,
                          ek_tuning *tuning)
{
    if (bytes && !ek_tuning_read(tuning, bytes, size))
        ek_log(context, EKILN_LOG_WARNING,
               "a stored tuning is malformed, and is not used. `eigenkiln tune` makes a new one");
}

void ek_tuning_load(const ekiln_context *context, ek_tuning *tuning)
{
    const ek_key key = ek_tuning_key(context);
    size_t size = 0;
    void *bytes = context->no_tuning ? NULL : ek_cache_load_pinned(&context->cache, &key, &size);
    take_if_valid(context, bytes, size, tuning);
    free(bytes);
}

/* Each pack has the kernels of its own tuning and of the defaults, and of no other. */
ek_tuning ek_tuning_find(const ekiln_context *context)
{
    const ek_key key = ek_tuning_key(context);
    const char *target[EK_TARGET_TEXTS];
    ek_context_target(context, target);
    ek_tuning found = {0};
    bool packed = false;
    for (size_t i = 0; i < context->pack_count && !context->no_tuning; i++) {
        if (!ek_pack_has_target(context->packs[i], target))
            continue;
        ek_tuning own = {0};
        size_t size = 0;
        const void *bytes = ek_pack_find(context->packs[i], EK_RECORD_TUNING, &key, &size);
        take_if_valid(context, bytes, size, &own);
        if (packed && !ek_tunings_agree(&own, &found)) {
            ek_log(context, EKILN_LOG_WARNING,
                   "the packs were not built with one tuning, so the defaults apply");
            return (ek_tuning){0};
        }
        found = own;
        packed = true;
    }
    if (!packed)
        ek_tuning_load(context, &found);
    return found;
}

size_t ek_tunings_to_prebuild(const ekiln_context *context, ek_tuning tunings[EK_PREBUILT_TUNINGS])
{
    size_t count = 1;
    *tunings = context->tuning;
    ek_tuning_load(context, tunings);
    if (ek_is_tuned(tunings))
        tunings[count++] = (ek_tuning){0};
    if (ek_is_tuned(&context->tuning) && !ek_tunings_agree(&context->tuning, tunings))
        tunings[count++] = context->tuning;
    return count;
}
