/* Proves a method on small known matrices before it is trusted with the caller's. */
#ifndef EK_SELF_TEST_H
#define EK_SELF_TEST_H

#include "src/product/multiply.h"

/* Runs beside `payer`, whose error it leaves alone, and counts as its compile time. */
ekiln_status ek_self_test(ek_stream *payer, ek_method method, kg_storage storage);

#endif
