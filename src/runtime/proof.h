/* Running a self-test only if no pack and no cache knows its verdict. */
#ifndef EK_PROOF_H
#define EK_PROOF_H

#include "src/runtime/stream.h"

typedef ekiln_status ek_test(ek_stream *payer, const void *subject);

ek_key ek_verdict_key(const ekiln_context *context, const kg_source *source);

/* `source` is the kernel under test. The cache keeps only passes, because a failure may not last. A
 * pack keeps failures too, because its programs were chosen by them. */
ekiln_status ek_prove(ek_stream *stream, const kg_source *source, ek_test *test,
                      const void *subject);

/* For a test that began at `start_ms` on a stream of its own. */
void ek_pay_for_test(ek_stream *payer, const ek_stream *own, double start_ms);

#endif
