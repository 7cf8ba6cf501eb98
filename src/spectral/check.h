/* Measuring a filter's result against the caller's own entries, by Girard and Hutchinson's
 * estimator of a trace. The probes are Gaussian, and depend on the input's bits. */
#ifndef EK_SPECTRAL_CHECK_H
#define EK_SPECTRAL_CHECK_H

#include "src/spectral/deflate.h"
#include "src/spectral/sign.h"

typedef struct ek_findings {
    bool diverged;
    int definite;       /* 1 or -1 if every eigenvalue has that sign */
    double unconverged; /* the error that more stages would lower */
    double rounding;    /* and the error that a higher precision would */
    ek_parts parts;
    double negatives; /* about how many eigenvalues are */
    unsigned probes;

    double fixed_error; /* the part that nothing can lower */
    double error;       /* its upper confidence limit, unless that is within the goal */
    double goal;
} ek_findings;

typedef struct ek_check {
    const ek_operand *b;
    const ek_promise *promise;
    const ek_deflation *deflation;
    const ek_design *design;
    const ek_filtered *filtered;
    uint64_t seed, attempt;
    kg_type type; /* must be the type of the deflation's vectors, if it has any */
} ek_check;

ekiln_status ek_run_check(ek_spectral *work, const ek_check *check, ek_findings *found);

ekiln_status ek_measure_norm(ek_spectral *work, const ek_packed *matrix, double *norm);

/* The sum of 1 - s^2 over the signs, in full. It counts the eigenvalues that are left near 0. */
ekiln_status ek_measure_shortfall(ek_spectral *work, const ek_packed *sign, double *shortfall);

#endif
