/* LOBPCG for the eigenvalues of largest magnitude, at both ends at once. */
#ifndef EK_OPS_PSD_LOBPCG_H
#define EK_OPS_PSD_LOBPCG_H

#include "src/ops/psd/problem.h"

/* The eigenvalues that stand out, as the sketch sees them. */
typedef struct ek_outliers {
    size_t block;       /* vectors to iterate; 0 if there are no outliers */
    double rest_radius; /* of the other eigenvalues */
    double rest_norm;   /* once the outliers are moved to that radius */
} ek_outliers;

typedef struct ek_eigenpairs {
    ek_vectors vectors; /* at the start of one of the plan's blocks */
    ek_vectors images;  /* B times each */
    ek_vectors spare;   /* all of the other */
    double values[EK_MAX_BLOCK];
    double next_magnitude; /* of the largest Ritz value that is not among them */
} ek_eigenpairs;

ek_outliers ek_find_outliers(const ekiln_psd *plan);

/* Iterates until the residual's norm is within `goal`, or stops falling. */
ekiln_status ek_lobpcg(ekiln_psd *plan, const ek_problem *problem, const ek_outliers *outliers,
                       double goal, ek_eigenpairs *pairs);

#endif
