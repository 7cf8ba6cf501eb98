/* The cost model: which precision to run, and whether to deflate first. */
#ifndef EK_OPS_PSD_CHOOSE_H
#define EK_OPS_PSD_CHOOSE_H

#include "src/ops/psd/plan.h"
#include "src/spectral/lobpcg.h"

typedef struct ek_demand {
    double target;
    ekiln_precision lowest;
    unsigned min_depth; /* on the lowest precision; the others are free */
} ek_demand;

/* Those that a run may take, from the lowest up. Returns how many there are. */
size_t ek_usable_precisions(const ekiln_psd *plan, ekiln_precision usable[EKILN_PRECISION_DOUBLE]);

/* The filter on the cheapest precision that meets the demand, or else the best of the highest. Its
 * depth is 0 if no precision is left. */
ek_design ek_choose_filter(const ekiln_psd *plan, const ek_density *density,
                           const ek_demand *demand);

/* The design with a correction, if one pays. */
ek_design ek_choose_correction(const ekiln_psd *plan, const ek_density *density,
                               const ek_design *design, double target);

/* The cheapest filter that could prove the sketched matrix definite, or one of depth 0. */
ek_design ek_choose_certificate(const ekiln_psd *plan, const ek_density *density);

/* A plan with a forced engine wants its products, so it never finds this. */
bool ek_exact_is_cheaper(const ekiln_psd *plan, const ek_design *design);

/* Whether deflating, then filtering, should beat `design`. */
bool ek_deflation_pays(const ekiln_psd *plan, const ek_outliers *outliers, const ek_design *design,
                       const ek_demand *demand);

#endif
