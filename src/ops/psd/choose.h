/* The cost model: which method and precision to run, and whether to deflate or scout first. Its
 * times are in seconds. */
#ifndef EK_OPS_PSD_CHOOSE_H
#define EK_OPS_PSD_CHOOSE_H

#include "src/ops/psd/plan.h"
#include "src/spectral/lobpcg.h"

/* Those that a run may take, from the lowest up. Returns how many there are. */
size_t ek_usable_precisions(const ekiln_psd *plan, ekiln_precision usable[EKILN_PRECISION_DOUBLE]);

/* The most slices that a run may take, or 0. */
unsigned ek_most_slices(const ekiln_psd *plan);

/* The filter on the cheapest precision that meets the demand, or else the best of the highest. Its
 * depth is 0 if no precision is left. */
ek_design ek_choose_filter(const ekiln_psd *plan, const ek_density *density,
                           const ek_demand *demand);

/* The design with a correction, if one pays. `shortfall` is that of the demand's `done`. */
ek_design ek_choose_correction(const ekiln_psd *plan, const ek_density *density,
                               const ek_design *design, const ek_demand *demand, double shortfall);

/* The cheapest filter that could prove the sketched matrix definite, or one of depth 0. */
ek_design ek_choose_certificate(const ekiln_psd *plan, const ek_density *density);

/* The precision to scout in before this design, or AUTO if that does not pay. */
ekiln_precision ek_choose_scout(const ekiln_psd *plan, const ek_design *design, double spent);

double ek_filter_seconds(const ekiln_psd *plan, const ek_design *design);

/* Of the matrix times so many vectors. */
double ek_thin_seconds(const ekiln_psd *plan, size_t vectors, ekiln_precision precision);

/* Whether the exact solver would come too late after it. */
bool ek_is_too_dear_to_lose(const ekiln_psd *plan, const ek_design *design, double spent);

/* A plan with a forced engine wants its products, so it never finds this. */
bool ek_exact_is_cheaper(const ekiln_psd *plan, const ek_design *design, double spent);

/* Of a filter or the exact solver, roughly, for a goal beside the norm. `depth` may be 0. */
double ek_rival_seconds(const ekiln_psd *plan, double goal, unsigned depth);

/* What a method may spend in vain before its rival takes over. */
double ek_affordable_loss(const ekiln_psd *plan, double rival);

double ek_deflation_seconds(const ekiln_psd *plan, const ek_outliers *outliers, double goal);

/* Whether deflating, then filtering, should beat `design`. */
bool ek_deflation_pays(const ekiln_psd *plan, const ek_density *density,
                       const ek_outliers *outliers, const ek_design *design,
                       const ek_demand *demand);

#endif
