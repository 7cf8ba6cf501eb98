/* The table of product kernels, and choosing among them by cost and by the device's tuning. */
#ifndef EK_BLAS_SELECT_H
#define EK_BLAS_SELECT_H

#include "src/blas/product.h"

/* Up to a NULL. Of two that cost the same, the first is taken. */
extern const ek_product_kernel *const EK_PRODUCT_KERNELS[];

/* NULL if there is none. */
const ek_product_kernel *ek_kernel_named(const char *name);

/* The kernel with the variant that it takes without a tuning. */
ek_choice ek_usual_choice(const ek_blas *blas, const ek_product *product,
                          const ek_product_kernel *kernel);

/* The cheapest that the caller's wishes allow and that is not known to fail. Its kernel is NULL if
 * there is none. It compiles nothing, and the matrices need no memory. */
ek_choice ek_cheapest_choice(const ek_blas *blas, const ek_product *product);

/* The same, unless tuning found a better one. */
ek_choice ek_expected_choice(const ek_blas *blas, const ek_product *product);

/* Where the context keeps the outcome of the kernel's self-test for such products. */
_Atomic(ek_verdict) *ek_verdict_of(const ek_blas *blas, const ek_product *product,
                                   const ek_product_kernel *kernel);

/* In a tuning: the topic of a mirrored product's variant on FMAs for each filling. Its kernel's is
 * "engine". */
extern const char *const EK_FILLING_TOPICS[];

/* Its kernel is NULL if the tuning has none under that name. */
ek_choice ek_tuned_choice(const ek_tuning *tuning, const char *name);

/* A NULL kernel is removed. */
void ek_tune_choice(ek_tuning *tuning, const char *name, ek_choice choice);

#endif
