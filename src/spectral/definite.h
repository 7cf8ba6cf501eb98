/* Proving a matrix definite by a Cholesky factorisation of a shifted copy (Rump, "Verification of
 * positive definiteness", 2006). Probes measure the backward error, where Rump bounds it. */
#ifndef EK_SPECTRAL_DEFINITE_H
#define EK_SPECTRAL_DEFINITE_H

#include "src/spectral/work.h"

typedef struct ek_claim {
    const ek_operand *b;
    double norm;
    int side;       /* side * b is said to be positive definite, */
    double allowed; /* or this close to that, in the Frobenius norm */
    uint64_t seed;
    ek_matrix copy, factor; /* packed, in f32 or f64; both are overwritten */
} ek_claim;

/* Whether a factorisation in this type can use an allowance. Without one, a singular matrix fails.
 */
bool ek_resolves(kg_type type, double allowed, double norm);

/* Gives a bound on the norm of the part on the other side, which is infinite if nothing was proved.
 * It stops soon after the first pivot that fails. */
ekiln_status ek_prove_definite(ek_spectral *work, const ek_claim *claim, double *distance);

#endif
