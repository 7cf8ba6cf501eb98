/* For the self-test: a product with every entry compared to the host's. */
#ifndef EK_OPS_PRODUCT_CASES_H
#define EK_OPS_PRODUCT_CASES_H

#include "src/ops/trial.h"

/* A is rows x rows, and if it is symmetric, its upper triangle holds NaNs, which must not be read.
 * `call` gives C = A B for row-major arrays. */
ekiln_status ek_try_product(ek_trial *trial, size_t columns, bool symmetric, ek_trial_call *call,
                            void *plan);

#endif
