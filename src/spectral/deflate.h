/* Hotelling's deflation: moving a few outlying eigenvalues to the edge of the rest, each on its own
 * side.
 *
 * The filter then sees B - V D V', and V max(D, 0) V' is added to its projection. */
#ifndef EK_SPECTRAL_DEFLATE_H
#define EK_SPECTRAL_DEFLATE_H

#include "src/spectral/bound.h"
#include "src/spectral/lobpcg.h"

/* All zeros means none. */
typedef struct ek_deflation {
    ek_low_rank term; /* -V D V' */
    double moves[EK_MAX_BLOCK];
    double edge;
    double error;
    double norm; /* of the deflated matrix, roughly */
} ek_deflation;

/* It may find nothing to deflate. `norm` is that of B. */
ekiln_status ek_deflate(ek_spectral *work, const ek_operand *b, double norm,
                        const ek_search_for *wanted, ek_deflation *deflation);

/* out = the deflated matrix times `in`, from the caller's own entries. */
void ek_apply_deflated(ek_spectral *work, const ek_operand *b, const ek_deflation *deflation,
                       ek_matrix in, ek_matrix out);

/* Turns the parts of the deflated matrix into those of B. */
void ek_deflation_restore_parts(const ek_deflation *deflation, ek_parts *parts);

/* V |D| V' / 2, which completes (B + G) / 2. It uses up the deflation's own term. */
ek_low_rank ek_deflation_closing_term(ek_spectral *work, const ek_deflation *deflation);

#endif
