/* Running a self-test only if neither the context, a pack nor the cache knows its verdict. */
#ifndef EK_RUNTIME_SELF_TEST_H
#define EK_RUNTIME_SELF_TEST_H

#include "src/runtime/lifetime.h"

typedef ekiln_status ek_test(ek_stream *payer, const void *subject);

ek_key ek_verdict_key(const ekiln_context *context, const kg_source *source);

/* `source` is the kernel under test. The cache keeps only passes, because a failure may not last. A
 * pack keeps failures too, because its programs were chosen by them. */
ekiln_status ek_pass_self_test(ek_stream *stream, const kg_source *source, ek_test *test,
                               const void *subject);

/* Whether a test's failure says nothing about its kernel, and so is the run's own. */
bool ek_is_inconclusive(const ek_stream *stream, ekiln_status status);

/* ek_pass_self_test, for a test that returns EKILN_BUILD_FAILED for a wrong answer. That is logged,
 * once for each context. Any other failure becomes the stream's. */
bool ek_fails_self_test(ek_stream *stream, const kg_source *source, ek_test *test,
                        const void *subject);

/* Runs `work` on `own`, a new stream beside the payer's, whose error it leaves alone. Its time
 * counts as the payer's compiling. Buffers that it lists must outlive this call. */
ekiln_status ek_run_beside(ek_stream *payer, ek_stream *own, ekiln_status (*work)(void *user),
                           void *user);

#endif
