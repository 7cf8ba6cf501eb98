/* Proves a method on small known matrices before it is trusted with the caller's. */
#ifndef EK_SELF_TEST_H
#define EK_SELF_TEST_H

#include "src/product/multiply.h"
#include "src/product/tiling.h"
#include "src/runtime/proof.h"

/* Both run beside `payer`, whose error they leave alone, and count as its compile time. */
ekiln_status ek_self_test(ek_stream *payer, ek_method method, kg_storage storage);
ekiln_status ek_self_test_general(ek_stream *payer, const ek_tiling *tiling);

#endif
