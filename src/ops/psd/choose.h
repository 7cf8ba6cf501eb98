/* Step 4, and the cost model: which rung to run, and whether to deflate first. */
#ifndef EK_OPS_PSD_CHOOSE_H
#define EK_OPS_PSD_CHOOSE_H

#include "src/ops/psd/lobpcg.h"
#include "src/spectral/design.h"

typedef struct ek_demand {
    double target;
    kg_storage lowest;
    unsigned min_depth; /* on the lowest rung; the others are free */
} ek_demand;

/* The filter on the cheapest rung that meets the demand, or else the best of the highest. Its
 * depth is 0 if no rung is left. */
ek_design ek_choose_filter(const ekiln_psd *plan, const ek_density *density,
                           const ek_demand *demand);

/* The design with a shortcut, if one pays. */
ek_design ek_choose_shortcut(const ekiln_psd *plan, const ek_density *density,
                             const ek_design *design, double target);

/* The cheapest filter that could prove the sketched matrix definite, or one of depth 0. */
ek_design ek_choose_proof(const ekiln_psd *plan, const ek_density *density);

/* A plan with a forced engine wants its products, so it never finds this. */
bool ek_exact_is_cheaper(const ekiln_psd *plan, const ek_design *design);

/* Whether deflating, then filtering, should beat `design`. */
bool ek_deflation_pays(const ekiln_psd *plan, const ek_outliers *outliers, const ek_design *design,
                       const ek_demand *demand);

#endif
