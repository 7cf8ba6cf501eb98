/* Runs the polar filter's stages: X becomes X p(X' X).
 *
 * Far from square, a leg of several stages works on the Gram matrix alone, and X is multiplied once
 * at its end. Rounding grows with the square of a leg's gain, so that is limited.
 *
 * On matrix units, each product writes its result as the next ones read it, so that nothing is
 * packed or copied between the first stage and the last. */
#ifndef EK_SPECTRAL_POLAR_LEGS_H
#define EK_SPECTRAL_POLAR_LEGS_H

#include "src/blas/entrywise.h"
#include "src/spectral/polar_work.h"
#include "src/spectral/stage.h"

enum {
    EK_MOST_POLAR_STAGES = 32
};

typedef struct ek_polar_design {
    ek_stage stages[EK_MOST_POLAR_STAGES];
    unsigned depth;
    double radius;    /* a bound on the singular values of X */
    double most_gain; /* of a leg, before its last stage */
} ek_polar_design;

/* Replaces x, whose Gram matrix is at hand. `from` and `to` are its part of the run's progress. */
ekiln_status ek_polar_filter(ek_polar *polar, const ek_polar_design *design,
                             const ekiln_launch *launch, double from, double to);

/* From x alone into u, which gets NaN where a norm is not finite. x must have been scaled by
 * ek_scale_for, with the design's radius. */
ekiln_status ek_polar_filter_into(ek_polar *polar, const ek_polar_design *design,
                                  const ekiln_launch *launch, const ek_matrix *u,
                                  const ek_norms *norms);

#endif
