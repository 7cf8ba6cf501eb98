/* The Rayleigh-Ritz step of LOBPCG, on the host (Parlett, "The Symmetric Eigenvalue Problem",
 * chapter 11). */
#ifndef EK_SPECTRAL_RITZ_H
#define EK_SPECTRAL_RITZ_H

#include "src/spectral/work.h"

enum {
    EK_MAX_BASIS = 3 * EK_MAX_BLOCK
};

typedef struct ek_ritz {
    double values[EK_MAX_BLOCK];                /* by falling magnitude */
    double vectors[EK_MAX_BLOCK][EK_MAX_BASIS]; /* as combinations of the basis */

    double matrix[EK_MAX_BASIS * EK_MAX_BASIS];
    double whitening[EK_MAX_BASIS * EK_MAX_BASIS];
    double rotation[EK_MAX_BASIS * EK_MAX_BASIS];
} ek_ritz;

/* Finds the `block` pairs of largest magnitude in a basis S of 3 * block vectors, which may be
 * dependent. Row i of `gram` holds S[i] . S, then S[i] . A S. Missing pairs are 0. */
void ek_ritz_solve(ek_ritz *ritz, size_t block, const double *gram, kg_type type);

#endif
