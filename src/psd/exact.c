#include "src/psd/exact.h"

#include "kernelgen/measure.h"
#include "src/eigh/host.h"
#include "src/runtime/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct exact {
    size_t n;
    double *a; /* full; later the result */
    double *b, *vectors, *values, *work;
} exact;

ekiln_view ek_exact_copy(ekiln_psd *plan, const ek_operand *a)
{
    return ek_reserve_like(&plan->stream, &plan->matrices[0], a);
}

static ekiln_status download(ekiln_psd *plan, const ek_operand *a, const exact *e)
{
    const ek_shape shape = ek_operand_shape(a);
    const ekiln_view copy = ek_exact_copy(plan, a);
    ek_view_copy(&plan->stream, &a->view, &copy, &shape);
    EK_TRY(ek_read_reals(&plan->stream, copy.buffer, a->f64, e->n * e->n, e->a));
    for (size_t i = 0; i < e->n; i++)
        for (size_t j = 0; j < i; j++)
            e->a[i * e->n + j] = e->a[j * e->n + i] = e->a[a->upper ? j * e->n + i : i * e->n + j];
    return EKILN_OK;
}

/* What kg_scan computes, so that small orders need no kernel at all. */
static void scan_row(const double *row, size_t begin, size_t end, double *terms)
{
    terms[KG_SCAN_LARGEST] = terms[KG_SCAN_SQUARES] = 0;
    for (size_t j = begin; j < end; j++) {
        if (!isfinite(row[j])) {
            terms[KG_SCAN_LARGEST] = INFINITY;
            terms[KG_SCAN_SQUARES] = (double)j;
            return;
        }
        terms[KG_SCAN_LARGEST] = fmax(terms[KG_SCAN_LARGEST], fabs(row[j]));
    }
    for (size_t j = begin; j < end && terms[KG_SCAN_LARGEST] > 0; j++)
        terms[KG_SCAN_SQUARES] += pow(row[j] / terms[KG_SCAN_LARGEST], 2);
}

static void fill_b(const ek_problem *problem, const exact *e)
{
    for (size_t i = 0; i < e->n * e->n; i++)
        e->b[i] =
            ldexp(e->a[i] - (i % (e->n + 1) == 0 ? problem->b.shift : 0), problem->b.exponent);
}

/* Adds weight * value * v v' to b for each pair on one side of 0, or on both if `side` is 0. */
static void add_pairs(const exact *e, double weight, int side)
{
    for (size_t i = 0; i < e->n; i++) {
        double *restrict row = e->b + i * e->n;
        for (size_t k = 0; k < e->n; k++) {
            const double *restrict v = e->vectors + k * e->n;
            const double factor = weight * e->values[k] * v[i];
            for (size_t j = 0; j <= i && side * e->values[k] >= 0; j++)
                row[j] += factor * v[j];
        }
        for (size_t j = 0; j < i; j++)
            e->b[j * e->n + i] = row[j];
    }
}

/* The error of one side's part, to first order in the decomposition's residual R. An entry of R
 * between two eigenvectors counts in full if both may be on that side, and not at all if neither.
 */
static double side_error(const ek_problem *problem, const exact *e, int side)
{
    const size_t n = e->n;
    fill_b(problem, e);
    add_pairs(e, -1, 0);
    const double doubt = sqrt(ek_dot(e->b, e->b, n * n));
    double squares = 0;
    for (size_t k = 0; k < n; k++) {
        const double reach = side * e->values[k] + doubt;
        for (size_t i = 0; i < n && reach > 0; i++)
            e->work[i] = ek_dot(e->b + i * n, e->vectors + k * n, n);
        for (size_t j = 0; j < n && reach > 0; j++) {
            const double other = side * e->values[j] + doubt;
            const double entry =
                ek_dot(e->work, e->vectors + j * n, n) * (other > 0 ? 1 : reach / (reach - other));
            squares += (other > 0 ? 1 : 2) * entry * entry;
        }
    }
    return sqrt(squares);
}

static ek_parts describe(const exact *e, ekiln_psd_report *report)
{
    ek_parts parts = {0};
    report->spectrum_low = report->spectrum_high = e->values[0];
    for (size_t k = 0; k < e->n; k++) {
        parts.positive_norm = hypot(parts.positive_norm, fmax(0, e->values[k]));
        parts.negative_norm = hypot(parts.negative_norm, fmin(0, e->values[k]));
        parts.positive_trace += fmax(0, e->values[k]);
        report->spectrum_low = fmin(report->spectrum_low, e->values[k]);
        report->spectrum_high = fmax(report->spectrum_high, e->values[k]);
    }
    memset(report->histogram, 0, sizeof report->histogram);
    for (size_t k = 0; k < e->n; k++)
        ek_histogram_add(report->histogram, EKILN_PSD_HISTOGRAM_BINS, report->spectrum_low,
                         report->spectrum_high, &(ek_node){.value = e->values[k], .count = 1});
    return parts;
}

/* Turns `a` into the floor plus the positive part, or into itself plus the negative part. */
static void rebuild(const ek_problem *problem, const exact *e, int side, ek_parts *parts)
{
    const size_t n = e->n;
    memset(e->b, 0, n * n * sizeof *e->b);
    add_pairs(e, side, side);
    for (size_t i = 0; i < n; i++) {
        const double base =
            side > 0 ? 0 : ldexp(e->a[i * (n + 1)] - problem->b.shift, problem->b.exponent);
        parts->largest_diagonal = fmax(parts->largest_diagonal, base + e->b[i * (n + 1)]);
        for (size_t j = 0; j < n; j++)
            e->a[i * n + j] =
                ldexp(e->b[i * n + j], -problem->b.exponent) + (side < 0 ? e->a[i * n + j]
                                                                : i == j ? problem->b.shift
                                                                         : 0);
    }
}

static ekiln_status project(ekiln_psd *plan, ek_problem *problem, const exact *e,
                            ekiln_psd_report *report)
{
    const size_t n = e->n;
    EK_TRY(download(plan, &problem->b, e));
    for (size_t i = 0; i < n; i++) {
        double *terms = plan->host_numbers + KG_SCAN_TERMS * i;
        scan_row(e->a + i * n, problem->b.upper ? i + 1 : 0, problem->b.upper ? n : i, terms);
        terms[KG_SCAN_DIAGONAL] = e->a[i * n + i];
    }
    EK_TRY(ek_problem_scale(plan, problem, plan->host_numbers));
    fill_b(problem, e);
    /* If it does not converge, the residual says so. */
    ek_eigh_host(n, e->b, e->values, e->vectors, e->work);
    ek_parts parts = describe(e, report);
    /* The smaller part has less to round, and for a definite matrix it is exactly 0. */
    const int side = parts.positive_norm <= parts.negative_norm ? 1 : -1;
    const double error = side_error(problem, e, side);
    rebuild(problem, e, side, &parts);
    EK_TRY(ek_check_fits(plan, problem, &parts));
    report->precision = EKILN_PRECISION_EXACT;
    report->engine = EKILN_ENGINE_AUTO;
    report->stages = report->deflated = 0;
    report->attempts++;
    report->error_bound = ek_error_bound(problem, &parts, error);
    report->estimated_error = error + (parts.negative_norm > 0 && parts.positive_norm > 0
                                           ? ek_unavoidable_error(problem, &parts)
                                           : problem->input_error);

    const ek_shape shape = ek_operand_shape(&problem->b);
    const ekiln_view copy = ek_exact_copy(plan, &problem->b);
    ek_write_reals(&plan->stream, copy.buffer, problem->b.f64, n * n, e->a);
    ek_view_copy(&plan->stream, &copy, &problem->result, &shape);
    return ek_stream_wait(&plan->stream);
}

ekiln_status ek_project_exactly(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    EK_TRY(ek_progress(plan, problem, "exact", 0));
    const size_t n = problem->b.order;
    double *memory = malloc(3 * n * (n + 1) * sizeof *memory);
    if (!memory)
        return EK_FAIL_HOST_MEMORY();
    const double start = ek_stream_now_ms(&plan->stream);
    double *lines = memory + 3 * n * n;
    const ekiln_status status =
        project(plan, problem,
                &(exact){n, memory, memory + n * n, memory + 2 * n * n, lines, lines + n}, report);
    report->filter_ms += ek_stream_now_ms(&plan->stream) - start;
    free(memory);
    return status;
}
