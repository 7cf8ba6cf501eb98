/* Step 3: moving a few outlying eigenvalues to the edge of the rest, each on its own side.
 *
 * The filter then sees B - V D V', and V max(D, 0) V' is added to its projection. */
#ifndef EK_OPS_PSD_DEFLATE_H
#define EK_OPS_PSD_DEFLATE_H

#include "src/ops/psd/lobpcg.h"

/* All zeros means none. */
typedef struct ek_deflation {
    ek_low_rank term; /* -V D V' */
    double moves[EK_MAX_BLOCK];
    double edge;
    double error;
    double norm; /* of the deflated matrix, roughly */
} ek_deflation;

/* It may find nothing to deflate. `goal` is the error that is small enough. */
ekiln_status ek_deflate(ekiln_psd *plan, const ek_problem *problem, const ek_outliers *outliers,
                        double goal, ek_deflation *deflation);

/* out = the deflated matrix times `in`, from the caller's own entries. */
void ek_apply_deflated(ekiln_psd *plan, const ek_problem *problem, const ek_deflation *deflation,
                       ek_vectors in, ek_vectors out);

/* Turns the parts of the deflated matrix into those of B. */
void ek_deflation_restore_parts(const ek_deflation *deflation, ek_parts *parts);

/* V |D| V' / 2, which completes (B + G) / 2. It uses up the deflation's own term. */
ek_low_rank ek_deflation_closing_term(ekiln_psd *plan, const ek_deflation *deflation);

#endif
