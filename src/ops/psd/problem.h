/* One matrix to project, and what its result is held to.
 *
 * The steps work on B = 2^exponent * (A - floor I), whose largest entry is between 1 and 2. Norms,
 * errors and bounds are in those units. */
#ifndef EK_OPS_PSD_PROBLEM_H
#define EK_OPS_PSD_PROBLEM_H

#include "src/ops/psd/plan.h"
#include "src/spectral/bound.h"

typedef struct ek_problem {
    /* From the caller. */
    ek_operand b;
    ek_matrix result;
    ekiln_psd_tolerance tolerance;
    const ekiln_launch *launch;
    size_t slot;
    int caller_exponent;   /* the view holds the caller's matrix times 2 to this power */
    double input_error;    /* between the two, in the view's units */
    double input_rounding; /* more of it, as a part of the norm off the diagonal */
    uint64_t seed;
    struct ek_warm *warm; /* or NULL */

    /* From the scan. */
    ek_promise promise;
    uint64_t digest; /* of the input's bits */
    double trace, diagonal_ends[2];
    double peak; /* the part of the squared norm that each row's largest entry holds */
} ek_problem;

/* What a method leaves to be written. */
typedef struct ek_solution {
    bool found;
    ek_blend blend;
    double error, bound;
} ek_solution;

/* Finishes the problem from kg_scan's terms for each row, or refuses it. */
ekiln_status ek_problem_scale(const ekiln_psd *plan, ek_problem *problem, const double *rows);

/* Refuses a result that its type cannot hold. */
ekiln_status ek_check_fits(const ekiln_psd *plan, const ek_problem *problem, const ek_parts *parts);

/* Both explain why an item is EKILN_NOT_FINITE. */
ekiln_status ek_refuse_entry(const ekiln_psd *plan, size_t slot, size_t line, size_t along);
ekiln_status ek_refuse_overflow(const ekiln_psd *plan, size_t slot);

/* EKILN_OK, or EKILN_MISSED with its cause, for a report in the caller's units. */
ekiln_status ek_status_of_report(const ekiln_psd *plan, const ekiln_psd_report *report,
                                 const ekiln_psd_tolerance *tolerance, size_t slot);

/* From the problem's units to the caller's. */
double ek_unscaled(const ek_problem *problem, double value);

#endif
