/* Step 5: the products. */
#ifndef EK_OPS_PSD_FILTER_H
#define EK_OPS_PSD_FILTER_H

#include "src/ops/psd/problem.h"
#include "src/spectral/design.h"

typedef struct ek_filtered {
    ek_packed matrix;
    ek_packed sign;
    ek_packed magnitude; /* G = matrix * sign */
    unsigned stages;     /* that ran, which a shortcut makes fewer than the design has */
} ek_filtered;

static inline unsigned ek_filter_products(unsigned stages)
{
    return 3 * stages + 1;
}

/* Fills in the sign and the magnitude of filtered->matrix, whose spectrum is the plan's. */
ekiln_status ek_filter(ekiln_psd *plan, const ek_problem *problem, const ek_design *design,
                       ek_filtered *filtered);

#endif
