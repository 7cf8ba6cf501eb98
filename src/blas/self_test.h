/* Testing a kernel on known matrices before it is trusted with the caller's. */
#ifndef EK_BLAS_SELF_TEST_H
#define EK_BLAS_SELF_TEST_H

#include "src/blas/product.h"

/* With the types and the storage of `like`, and the wishes of `blas`. It runs beside that one's
 * stream, as ek_run_beside. */
ekiln_status ek_self_test_product(const ek_blas *blas, const ek_product *like, ek_choice choice);

#endif
