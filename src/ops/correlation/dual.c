#include "src/ops/correlation/dual.h"

#include "kernelgen/spectral/correlation.h"
#include "src/base/error.h"
#include "src/base/numbers.h"

#include <string.h>

/* The first projection's error, as a part of M's norm. Later ones' are a part of the gradient's. */
static const double FIRST_ACCURACY = 1e-3, GRADIENT_SHARE = 0.02;

/* Of the gap that is aimed at, the part that the projection's error may take. */
static const double ERROR_SHARE = 0.1;

/* An error may be somewhat over its bound, unless that is at the level of rounding. */
static const double ERROR_MARGIN = 2;

/* In epsilons of M's norm, whatever was measured. It keeps the scaling's divisors positive. */
static const double LEAST_ERROR = 4;

/* The part of the bound that a run aims at. X's entries are only as accurate as the gap's square
 * root, so a small matrix spends its first few projections on a much smaller one. */
static const double AIM = 0.5, SMALL_AIM = 1e-3;
static const uint32_t FEW_PROJECTIONS = 30;

/* What the projection reaches on any spectrum, as a part of the norm. */
static double resolution(kg_type type)
{
    return type == KG_F64 ? 1e-13 : 4e-6;
}

static double in_units(const ek_dual *dual, double value)
{
    return ldexp(value, -2 * (int)dual->exponent);
}

static double in_callers_units(const ek_dual *dual, double value)
{
    return ldexp(value, 2 * (int)dual->exponent);
}

static double norm_of(const double *vector, size_t n)
{
    return sqrt(ek_dot(vector, vector, n));
}

static double m_norm(const ek_dual *dual)
{
    return hypot(dual->g_norm, norm_of(dual->search.x, dual->terms->order));
}

/* Of G + b I. */
static double a_norm(const ek_dual *dual)
{
    return hypot(dual->g_norm, dual->b * sqrt((double)dual->terms->order));
}

/* How far below the floor X's eigenvalues may be, as a part of b: by rounding alone. */
static double tolerated(const ek_dual *dual)
{
    const ek_dual_terms *terms = dual->terms;
    const double rounding = fmax(2 * resolution(terms->type), kg_epsilon(terms->result_type) / 4) *
                            fmin(a_norm(dual) / dual->b, (double)terms->order);
    return terms->floor > 0 ? fmin(rounding, terms->floor / 4) : rounding;
}

/* A small floor may need more than the usual resolution. */
static double finest_accuracy(const ek_dual *dual)
{
    const ek_dual_terms *terms = dual->terms;
    const double usual = resolution(terms->type);
    const double for_floor = in_units(dual, terms->floor) / 8 / a_norm(dual);
    return terms->floor > 0 ? fmin(usual, fmax(for_floor, 10 * kg_epsilon(terms->type))) : usual;
}

static ekiln_status refuse(size_t index, size_t row, size_t column)
{
    return EK_FAIL(EKILN_NOT_FINITE,
                   "matrix %zu has a NaN or an infinity at row %zu, column %zu (counted from 0)",
                   index, row, column);
}

ekiln_status ek_dual_start(ek_dual *dual, const ek_dual_terms *terms, size_t index,
                           const double *lines, bool by_rows, double *room)
{
    const size_t n = terms->order;
    *dual = (ek_dual){terms,
                      index,
                      .search = ek_lbfgs_start(n, room + 2 * n),
                      .gradient = room,
                      .best = room + n,
                      .best_distance = INFINITY};
    double largest = 1, squares = 0;
    for (size_t i = 0; i < n; i++) {
        const double *line = lines + KG_LINE_TERMS * i;
        if (!isfinite(line[KG_LINE_LARGEST])) {
            const size_t along = (size_t)line[KG_LINE_PLACE];
            return refuse(index, by_rows ? i : along, by_rows ? along : i);
        }
        if (!isfinite(line[KG_LINE_DIAGONAL]))
            return refuse(index, i, i);
        largest = fmax(largest, line[KG_LINE_LARGEST]);
        dual->diagonal_distance = hypot(dual->diagonal_distance, line[KG_LINE_DIAGONAL] - 1);
    }
    dual->exponent = (unsigned)ilogb(largest) / 2;
    dual->b = in_units(dual, 1 - terms->floor);
    for (size_t i = 0; i < n; i++) {
        const double *line = lines + KG_LINE_TERMS * i;
        const double unit = in_units(dual, line[KG_LINE_LARGEST]);
        squares += 2 * unit * unit * line[KG_LINE_SQUARES];
        dual->search.x[i] = dual->best[i] = dual->b;
    }
    dual->g_norm = sqrt(squares);
    dual->final_accuracy = finest_accuracy(dual);
    dual->accuracy =
        terms->is_small || terms->most_projections == 1 ? dual->final_accuracy : FIRST_ACCURACY;
    return EKILN_OK;
}

double ek_dual_tolerance(const ek_dual *dual)
{
    return dual->accuracy * m_norm(dual);
}

/* P may have eigenvalues down to minus its error. Dividing by a larger diagonal than its own is
 * the same as adding to that diagonal first, and enough is added to leave only what is tolerated.
 * For a candidate that cannot be the result, that would only hide its progress. */
void ek_dual_scale(ek_dual *dual, double tolerance, double error, double *diagonal)
{
    const double norm = m_norm(dual);
    dual->projections++;
    dual->error = fmax(error, LEAST_ERROR * kg_epsilon(dual->terms->type) * norm);
    dual->noise = fmax(tolerance, error);
    dual->is_final = tolerance <= dual->final_accuracy * norm;
    dual->is_finest = tolerance <= finest_accuracy(dual) * norm;
    const double slack = 1 + (dual->is_final ? tolerated(dual) : 1);
    const double lift = (dual->is_final && !dual->is_finest ? ERROR_MARGIN : 1) * dual->error;
    for (size_t i = 0; i < dual->terms->order; i++) {
        const double p = diagonal[i];
        dual->gradient[i] = p - dual->b;
        diagonal[i] = sqrt((1 - dual->terms->floor) / fmax(p, (fmax(p, 0) + lift) / slack));
    }
}

/* Of P - M. */
typedef struct negative_part {
    double norm, trace;
} negative_part;

/* The least distance's square is at least |P - M|^2 - |b - y|^2. That is taken as the distance's
 * square less a sum of small terms, which cancels nothing. */
static negative_part measure(ek_dual *dual, const double *lines)
{
    const size_t n = dual->terms->order;
    double sums[KG_LINE_TERMS] = {0}, diagonal_change = 0, diagonal_squares = 0, trace = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t term = 0; term < KG_LINE_TERMS; term++)
            sums[term] += 2 * lines[KG_LINE_TERMS * i + term];
        const double g = dual->gradient[i], rest = dual->b - dual->search.x[i];
        diagonal_change -= g * (g + 2 * rest);
        diagonal_squares += (g + rest) * (g + rest);
        trace += g + rest;
    }
    const double off_diagonal = sums[KG_LINE_DISTANCE] - sums[KG_LINE_CHANGE];
    const double negative_norm = sqrt(fmax(off_diagonal, 0) + diagonal_squares);
    const double least_squared = off_diagonal - diagonal_change;
    /* Beside huge entries, all candidates are about as near. */
    const double trivial = fmax(dual->g_norm - dual->b * (double)n, 0);
    dual->distance = sqrt(sums[KG_LINE_DISTANCE]);
    dual->rounded_distance = sqrt(sums[KG_LINE_ROUNDED]);
    dual->x_norm = sqrt(sums[KG_LINE_NORM] + (double)n);
    dual->gap = dual->distance - fmax(sqrt(fmax(least_squared, 0)), trivial);
    dual->least = fmax(sqrt(fmax(least_squared - 2 * dual->error * negative_norm, 0)), trivial);
    return (negative_part){negative_norm, trace};
}

static double aim_of(const ek_dual *dual)
{
    const bool polishes = dual->terms->is_small && dual->projections < FEW_PROJECTIONS;
    return (polishes ? SMALL_AIM : AIM) * dual->terms->rtol * (dual->distance - dual->gap);
}

/* The error of a projection that gives a result. The gap must have room for it, and either the
 * floor tolerates it, or the gap has room for a lift of P's diagonal too. Each unit of that adds
 * the trace, over the distance, to the distance. */
static double final_error(const ek_dual *dual, negative_part negative)
{
    const double room = ERROR_SHARE * aim_of(dual) * dual->distance;
    const double lift = fmax(tolerated(dual) * dual->b, room / fmax(negative.trace, negative.norm));
    return negative.norm > 0 ? fmin(room / negative.norm, lift / ERROR_MARGIN) : 0;
}

/* The accuracy only tightens, and is a result's once the next gap should be small enough. */
static void tighten(ek_dual *dual, double gradient_norm, negative_part negative, bool is_near)
{
    const double norm = m_norm(dual), finest = finest_accuracy(dual);
    dual->final_accuracy = fmax(finest, final_error(dual, negative) / norm);
    dual->accuracy = fmin(dual->accuracy, fmax(finest, GRADIENT_SHARE * gradient_norm / norm));
    if (is_near)
        dual->accuracy = fmin(dual->accuracy, dual->final_accuracy);
}

bool ek_dual_advance(ek_dual *dual, const double *lines)
{
    const size_t n = dual->terms->order;
    const double last_gap = dual->gap;
    const negative_part negative = measure(dual, lines);
    const double gradient_norm = norm_of(dual->gradient, n), aim = aim_of(dual);
    const bool is_noise = gradient_norm <= dual->noise;
    if ((dual->is_final && dual->distance - dual->least <= aim) ||
        (dual->is_finest && (dual->gap <= aim || is_noise)) ||
        dual->projections >= dual->terms->most_projections)
        return true;

    if (dual->distance < dual->best_distance) {
        dual->best_distance = dual->distance;
        memcpy(dual->best, dual->search.x, n * sizeof *dual->best);
    }
    /* The last projection goes back to the best point, and one that was too rough is repeated. */
    const bool is_ending = dual->projections + 1 == dual->terms->most_projections;
    if (is_ending)
        memcpy(dual->search.x, dual->best, n * sizeof *dual->best);
    else if (!is_noise)
        ek_lbfgs_advance(&dual->search, dual->gradient);
    const double rate = dual->gap < last_gap && dual->gap > 0 ? dual->gap / last_gap : 1;
    tighten(dual, gradient_norm, negative, is_ending || rate * dual->gap <= aim);
    return false;
}

ekiln_status ek_dual_judge(const ek_dual *dual, ekiln_correlation_report *report)
{
    const ek_dual_terms *terms = dual->terms;
    const double rounding = kg_epsilon(terms->result_type) * dual->x_norm;
    const double unresolved = in_units(dual, rounding) + 4 * sqrt((double)terms->order) *
                                                             resolution(terms->type) * a_norm(dual);
    const double excess = fmax(dual->rounded_distance - dual->least, 0);
    const double bound = fmax(terms->rtol * dual->least, unresolved);
    report->distance =
        hypot(in_callers_units(dual, dual->rounded_distance), dual->diagonal_distance);
    report->excess = in_callers_units(dual, excess);
    report->excess_bound = in_callers_units(dual, bound);
    if (!(excess <= bound))
        return EK_FAIL(EKILN_MISSED,
                       "after %u projections, the distance of matrix %zu may be %.2e above the "
                       "least, and the bound is %.2e",
                       (unsigned)dual->projections, dual->index, report->excess,
                       report->excess_bound);
    /* The root mean square of a rounding is under a quarter of epsilon. */
    if (terms->floor > 0 && terms->floor < rounding / 2)
        return EK_FAIL(EKILN_MISSED,
                       "min_eigenvalue %g is too small to resolve in matrix %zu: the smallest "
                       "usable one is about %.1e",
                       terms->floor, dual->index, rounding);
    return EKILN_OK;
}
