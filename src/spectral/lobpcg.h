/* LOBPCG for the eigenvalues of largest magnitude, at both ends at once (Knyazev, "Toward the
 * optimal preconditioned eigensolver", 2001). */
#ifndef EK_SPECTRAL_LOBPCG_H
#define EK_SPECTRAL_LOBPCG_H

#include "src/spectral/work.h"

/* The eigenvalues that stand out, as the sketch sees them. */
typedef struct ek_outliers {
    size_t block;       /* vectors to iterate; 0 if there are no outliers */
    double cut;         /* the least magnitude of one */
    double separation;  /* its least ratio to the block's last */
    double rest_radius; /* of the other eigenvalues */
    double rest_norm;   /* once the outliers are moved to that radius */
} ek_outliers;

typedef struct ek_eigenpairs {
    ek_matrix vectors; /* at the start of one of the work's blocks */
    ek_matrix images;  /* B times each */
    ek_matrix spare;   /* all of the other */
    double values[EK_MAX_BLOCK];
    double next_magnitude; /* of the largest Ritz value that is not among them */
} ek_eigenpairs;

/* The greater the separation, the faster they converge. */
ek_outliers ek_find_outliers(const ek_spectrum *spectrum, size_t order, double separation);

typedef struct ek_search_for {
    ek_outliers outliers; /* by the work's last sketch */
    double goal;          /* for the residual's norm */
    uint64_t seed;
    ek_matrix guesses; /* vectors to start from too; there may be none */
} ek_search_for;

/* Iterates until the goal is met, or the residual stops falling. */
ekiln_status ek_lobpcg(ek_spectral *work, const ek_operand *b, const ek_search_for *wanted,
                       ek_eigenpairs *pairs);

#endif
