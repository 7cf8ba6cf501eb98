/* Making, refitting and ending streams, and ending the contexts that they keep alive. */
#ifndef EK_RUNTIME_LIFETIME_H
#define EK_RUNTIME_LIFETIME_H

#include "src/runtime/stream.h"

ekiln_status ek_stream_create(ek_stream *stream, ekiln_context *context, uint64_t memory_limit);

/* Frees the stream's kernels and buffers too. */
void ek_stream_destroy(ek_stream *stream);

/* If a stale profile may be the cause of `failure`, it takes the new profile, clears its error and
 * returns true. The caller must then derive again what it had from the old one, and start over. */
bool ek_stream_refit(ek_stream *stream, ekiln_status failure);

/* Compiles and reserves whatever `work` could need, by calling it once for each path through its
 * choices, and again after a refit. */
ekiln_status ek_dry_run(ek_stream *stream, ekiln_status (*work)(void *user), void *user);

#endif
