/* Proves a method on small known matrices before it is trusted with the caller's. */
#ifndef EK_BLAS_SELF_TEST_H
#define EK_BLAS_SELF_TEST_H

#include "src/blas/multiply.h"
#include "src/blas/tiling.h"
#include "src/runtime/self_test.h"

/* Both run beside `payer`, whose error they leave alone, and count as its compile time. */
ekiln_status ek_self_test(ek_stream *payer, ek_method method, kg_storage storage);
ekiln_status ek_self_test_general(ek_stream *payer, const ek_tiling *tiling);

#endif
