/* Step 6: measuring a filter's result against the caller's own entries, by Girard and Hutchinson's
 * estimator of a trace. The probes are Gaussian, and depend on the input's bits. */
#ifndef EK_OPS_PSD_CHECK_H
#define EK_OPS_PSD_CHECK_H

#include "src/ops/psd/deflate.h"
#include "src/ops/psd/filter.h"

typedef struct ek_findings {
    bool diverged;
    int definite;       /* 1 or -1 if every eigenvalue has that sign */
    double unconverged; /* the error that more stages would lower */
    double rounding;    /* and the error that a higher rung would */
    ek_parts parts;
    unsigned probes;

    double fixed_error; /* the part that nothing can lower */
    double error;       /* its upper confidence limit, unless that is within the goal */
    double goal;
} ek_findings;

typedef struct ek_check {
    const ek_deflation *deflation;
    const ek_design *design;
    const ek_filtered *filtered;
    uint64_t attempt;
    bool f64; /* must be the type of the deflation's vectors, if it has any */
} ek_check;

ekiln_status ek_run_check(ekiln_psd *plan, const ek_problem *problem, const ek_check *check,
                          ek_findings *found);

#endif
