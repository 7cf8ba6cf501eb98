/* A product's runs: their arguments, and the way of host arrays. */
#ifndef EK_OPS_PRODUCT_RUN_H
#define EK_OPS_PRODUCT_RUN_H

#include "src/ops/product/plan.h"

/* For a public report. It stays zeroed if the run was refused before it began. */
typedef struct ek_product_outcome {
    bool began;
    const ek_product_kernel *kernel;
    bool narrowed;
    uint64_t workspace_bytes;
} ek_product_outcome;

ekiln_status ek_product_run(void *public_plan, const ekiln_launch *launch, double alpha,
                            double beta, const ekiln_view *const views[EK_OPERANDS],
                            ek_product_outcome *outcome);

ekiln_status ek_product_run_host(void *public_plan, const ekiln_launch *launch, double alpha,
                                 double beta, const void *const data[EK_OPERANDS],
                                 const size_t leadings[EK_OPERANDS], ek_product_outcome *outcome);

#endif
