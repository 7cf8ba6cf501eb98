#include "src/ops/psd/problem.h"

#include "kernelgen/spectral/measure.h"

#include <float.h>
#include <math.h>
#include <xxhash.h>

#define MEMBER(plan, slot) ek_member_noun(&(plan)->members), ek_index_of(&(plan)->members, slot)

ekiln_status ek_refuse_entry(const ekiln_psd *plan, size_t slot, size_t line, size_t along)
{
    const bool by_rows = plan->options.layout == EKILN_ROW_MAJOR && !plan->members.cones;
    return EK_FAIL(EKILN_NOT_FINITE,
                   "%s %zu has a NaN or an infinity at row %zu, column %zu (counted from 0)",
                   MEMBER(plan, slot), by_rows ? line : along, by_rows ? along : line);
}

ekiln_status ek_refuse_overflow(const ekiln_psd *plan, size_t slot)
{
    return EK_FAIL(EKILN_NOT_FINITE,
                   "%s %zu overflows its type when it is shifted by min_eigenvalue or projected",
                   MEMBER(plan, slot));
}

ekiln_status ek_status_of_report(const ekiln_psd *plan, const ekiln_psd_report *report,
                                 const ekiln_psd_tolerance *tolerance, size_t slot)
{
    const double floor = tolerance->min_eigenvalue;
    if (report->met)
        return EKILN_OK;
    if (floor > 0 && report->error_bound > 0.499 * floor)
        return EK_FAIL(EKILN_MISSED,
                       "min_eigenvalue %g is too small to resolve in %s %zu: the smallest usable "
                       "one is about %.1e",
                       floor, MEMBER(plan, slot), 3 * report->estimated_error);
    const double order = ek_member_at(&plan->members, slot).order;
    const int step = kg_underflow_exponent(plan->stream.profile, ek_plan_holds_f64(plan));
    return EK_FAIL(EKILN_MISSED, "the error of %s %zu is %.2e, and the bound is %.2e%s",
                   MEMBER(plan, slot), report->estimated_error, report->error_bound,
                   fabs(ldexp(report->estimated_error, -step) / order - 1.5) <= 1
                       ? ": the entries underflow their type on this device, so scale them"
                       : "");
}

/* The norm of 2^exponent * (A - shift I), with the diagonal times a weight. */
static double scaled_norm(const double *rows, size_t order, double shift, int exponent,
                          double weight)
{
    const double scale = ldexp(1, exponent / 2);
    const double rescale = ldexp(1, exponent - exponent / 2);
    double squares = 0;
    for (const double *row = rows; row < rows + KG_SCAN_TERMS * order; row += KG_SCAN_TERMS) {
        const double diagonal = weight * (row[KG_SCAN_DIAGONAL] - shift) * scale * rescale;
        const double largest = row[KG_SCAN_LARGEST] * scale * rescale;
        squares += diagonal * diagonal + 2 * largest * largest * row[KG_SCAN_SQUARES];
    }
    return sqrt(squares);
}

/* In the input's type. A positive floor stays positive, however small. */
static double representable_floor(const kg_profile *profile, const ek_problem *problem)
{
    const double floor = ldexp(problem->tolerance.min_eigenvalue, problem->caller_exponent);
    const double smallest = problem->b.f64                ? DBL_TRUE_MIN
                            : profile->flushes_subnormals ? FLT_MIN
                                                          : FLT_TRUE_MIN;
    if (problem->tolerance.min_eigenvalue > 0 && floor < smallest)
        return smallest;
    return problem->b.f64 || fabs(floor) > FLT_MAX ? floor : (float)floor;
}

static void count_underflow(const kg_profile *profile, ek_problem *problem)
{
    const ek_operand *b = &problem->b;
    const int step = kg_underflow_exponent(profile, b->f64) + b->exponent;
    const double error = step > KG_NEGLIGIBLE_EXPONENT ? ldexp((double)b->order, step) : 0;
    /* Otherwise a result that is a copy of the input loses nothing. */
    if ((profile->flushes_subnormals && !b->f64) || b->shift != 0 || problem->input_rounding > 0)
        problem->input_error += error;
    else
        problem->underflow = error;
}

ekiln_status ek_problem_scale(const ekiln_psd *plan, ek_problem *problem, const double *rows)
{
    ek_operand *b = &problem->b;
    b->shift = representable_floor(plan->stream.profile, problem);
    double largest = 0;
    for (size_t i = 0; i < b->order; i++) {
        const double *row = rows + KG_SCAN_TERMS * i;
        if (!isfinite(row[KG_SCAN_LARGEST]))
            return ek_refuse_entry(plan, problem->slot, i, (size_t)row[KG_SCAN_SQUARES]);
        if (!isfinite(row[KG_SCAN_DIAGONAL]))
            return ek_refuse_entry(plan, problem->slot, i, i);
        const double diagonal = fabs(row[KG_SCAN_DIAGONAL] - b->shift);
        largest = diagonal > largest ? diagonal : largest;
        largest = row[KG_SCAN_LARGEST] > largest ? row[KG_SCAN_LARGEST] : largest;
    }
    if (fmax(largest, fabs(b->shift)) > (b->f64 ? DBL_MAX : FLT_MAX))
        return ek_refuse_overflow(plan, problem->slot);

    /* A B that vanishes beside the floor counts as 0, so that the floor's square stays finite. */
    const bool vanishes = largest <= ldexp(fabs(b->shift), -200);
    b->exponent = !vanishes ? -ilogb(largest) : b->shift != 0 ? -ilogb(b->shift) : 0;
    problem->norm = vanishes ? 0 : scaled_norm(rows, b->order, b->shift, b->exponent, 1);
    problem->floor = ldexp(b->shift, b->exponent);
    const double a_norm =
        b->shift == 0 ? problem->norm : scaled_norm(rows, b->order, 0, b->exponent, 1);
    problem->input_error =
        ldexp(problem->input_error, b->exponent) +
        (problem->input_rounding > 0
             ? problem->input_rounding * scaled_norm(rows, b->order, 0, b->exponent, 0)
             : 0);
    count_underflow(plan->stream.profile, problem);
    const bool default_atol = problem->tolerance.atol == EKILN_DEFAULT_ATOL;
    const double given = ldexp(problem->tolerance.atol, b->exponent + problem->caller_exponent);
    problem->atol = default_atol ? ek_plan_default_atol(plan) * a_norm : given;
    problem->working_atol = default_atol ? ek_plan_working_atol(plan) * a_norm : given;
    problem->digest = XXH3_64bits(rows, KG_SCAN_TERMS * b->order * sizeof *rows);
    return EKILN_OK;
}

double ek_result_norm(const ek_problem *problem, const ek_parts *parts)
{
    return sqrt(fmax(0, parts->positive_norm * parts->positive_norm +
                            problem->floor * (2 * parts->positive_trace +
                                              (double)problem->b.order * problem->floor)));
}

/* `judge`, in kernelgen/spectral/items.c, has the same bound and goal. */
static double bound_with(const ek_problem *problem, const ek_parts *parts, double error,
                         double atol)
{
    double norm = ek_result_norm(problem, parts);
    if (problem->tolerance.both_sides)
        norm = fmin(norm, parts->negative_norm);
    const double bound = fmax(problem->tolerance.rtol * fmax(0, norm - error), atol);
    return problem->b.shift > 0 ? fmin(bound, problem->floor / 2) : bound;
}

double ek_error_bound(const ek_problem *problem, const ek_parts *parts, double error)
{
    return bound_with(problem, parts, error, problem->atol);
}

double ek_error_goal(const ek_problem *problem, const ek_parts *parts, double error)
{
    const bool reachable = ek_unavoidable_error(problem, parts) <
                           bound_with(problem, parts, -error, problem->working_atol);
    return bound_with(problem, parts, error, reachable ? problem->working_atol : problem->atol);
}

double ek_unavoidable_error(const ek_problem *problem, const ek_parts *parts)
{
    /* The root mean square of a rounding is under a quarter of epsilon. Taking the floor from the
     * diagonal and putting it back are two more. */
    const double rounding = (problem->b.f64 ? DBL_EPSILON : FLT_EPSILON) / 4;
    const double shifted =
        problem->floor != 0 ? problem->norm + fabs(problem->floor) * sqrt((double)problem->b.order)
                            : 0;
    return problem->input_error + problem->underflow +
           rounding * hypot(ek_result_norm(problem, parts), shifted);
}

double ek_unscaled(const ek_problem *problem, double value)
{
    return ldexp(value, -problem->b.exponent - problem->caller_exponent);
}

ekiln_status ek_check_fits(const ekiln_psd *plan, const ek_problem *problem, const ek_parts *parts)
{
    const double largest = parts->largest_diagonal + problem->floor;
    if (ldexp(largest, -problem->b.exponent) <= (problem->b.f64 ? DBL_MAX : FLT_MAX) &&
        isfinite(ek_unscaled(problem, largest)))
        return EKILN_OK;
    return ek_refuse_overflow(plan, problem->slot);
}

ekiln_status ek_progress(ekiln_psd *plan, const ek_problem *problem, const char *step, double done)
{
    const ekiln_launch *launch = problem->launch;
    done = ((double)problem->slot + done) / (double)launch->batch;
    plan->stream.pace = (ek_pace){launch, step, done, done};
    return ek_stream_progress(&plan->stream, launch, step, done);
}
