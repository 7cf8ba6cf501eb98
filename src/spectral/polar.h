/* The orthogonal polar factor of a batch of tall matrices, by the sign filter's quintics on their
 * singular values: X becomes X p(X' X) (Higham, "Functions of Matrices", chapter 8; Amsel and
 * others, "The Polar Express", 2025). */
#ifndef EK_SPECTRAL_POLAR_H
#define EK_SPECTRAL_POLAR_H

#include "src/spectral/polar_legs.h"

/* Takes a, whose norms those are, through so many stages. It only enqueues, and only its last
 * kernel writes u. */
ekiln_status ek_polar_steps(ek_polar *polar, const ek_matrix *a, const ek_matrix *u,
                            const ek_norms *norms, unsigned steps, const ekiln_launch *launch);

/* Loads a so that its singular values have a mean square of 1. */
void ek_polar_load(ek_polar *polar, const ek_matrix *a, const ek_norms *norms);

/* Adds shift * u to what was loaded. If u is its polar factor, that adds to each singular value and
 * keeps the factor. An error in u then costs the residual only shift times as much. */
void ek_polar_shift(ek_polar *polar, const ek_matrix *u, double shift);

typedef struct ek_polar_goal {
    double tolerance;
    double seconds; /* that it may look for small singular values; 0 if x is nearly orthogonal */
    double least;   /* the least of them to expect, or 0 for a Gaussian matrix's */
    const ekiln_launch *launch;
    double from, to; /* its part of the run's progress */
} ek_polar_goal;

typedef struct ek_polar_errors {
    double residual; /* is left to the caller */
    double loss;     /* of orthogonality: |X' X - I| / |I| */
} ek_polar_errors;

bool ek_polar_has_converged(const ek_polar *polar, double loss, double tolerance);

/* Runs stages until each matrix has converged or no more can be done, and sets its loss. Those
 * whose loss starts as NaN are left out, and keep it. */
ekiln_status ek_polar_converge(ek_polar *polar, const ek_polar_goal *goal, ek_norms *norms,
                               ek_norm *host_norms, ek_polar_errors *errors);

#endif
