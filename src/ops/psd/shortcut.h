/* A way out of a deep filter in f64. Most of its stages serve the few eigenvalues near 0. Once the
 * others have converged, I - S^2 has low rank, and its range is spanned by those few's vectors. So
 * probes find that range, and a small eigenproblem gives the signs that are missing. */
#ifndef EK_OPS_PSD_SHORTCUT_H
#define EK_OPS_PSD_SHORTCUT_H

#include "src/ops/psd/problem.h"
#include "src/spectral/design.h"

/* In f32 the converged signs are too rough, and small matrices gain too little. */
static inline bool ek_has_shortcuts(kg_storage storage, double order)
{
    return storage == KG_DOUBLE && order >= 256;
}

/* The design with the shortcut that should save the most time, or unchanged if none pays.
 * `product_seconds` is the time of one of its products. */
ek_design ek_plan_shortcut(const ek_density *density, const ek_design *design, double target,
                           double product_seconds);

/* The time that the shortcut itself should take. */
double ek_shortcut_seconds(const ek_shortcut *shortcut, double order, double product_seconds);

/* Finishes `sign` in place, unless more eigenvalues are left than the probes can find. It
 * overwrites the two spare matrices. */
ekiln_status ek_take_shortcut(ekiln_psd *plan, const ek_problem *problem,
                              const ek_shortcut *shortcut, const ek_packed *sign,
                              const cl_mem spare[2], bool *finished);

#endif
