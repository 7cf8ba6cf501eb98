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

static ek_shape shape_of(const ek_operand *a)
{
    return (ek_shape){a->order, 1, a->f64 ? sizeof(double) : sizeof(float)};
}

ekiln_view ek_exact_copy(ekiln_psd *plan, const ek_operand *a)
{
    const size_t bytes = a->order * a->order * shape_of(a).element_bytes;
    return (ekiln_view){.buffer = ek_reserve(&plan->stream, &plan->matrices[0], bytes),
                        .leading = a->order};
}

static ekiln_status download(ekiln_psd *plan, const ek_operand *a, const exact *e)
{
    const ek_shape shape = shape_of(a);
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

/* Adds value * v v' to the lower triangle of b for each pair on one side of 0, or on both. */
static void add_pairs(const exact *e, double weight, bool positive, bool negative)
{
    for (size_t i = 0; i < e->n; i++)
        for (size_t k = 0; k < e->n; k++) {
            const double *restrict v = e->vectors + k * e->n;
            double *restrict row = e->b + i * e->n;
            const double factor = weight * e->values[k] * v[i];
            for (size_t j = 0; j <= i && (e->values[k] > 0 ? positive : negative); j++)
                row[j] += factor * v[j];
        }
}

/* The projection is no farther from the truth than the decomposition is from B. */
static double residual(const ek_problem *problem, const exact *e)
{
    fill_b(problem, e);
    add_pairs(e, -1, true, true);
    double squares = 0;
    for (size_t i = 0; i < e->n; i++)
        for (size_t j = 0; j <= i; j++)
            squares += (i == j ? 1 : 2) * e->b[i * e->n + j] * e->b[i * e->n + j];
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

static void rebuild(const ek_problem *problem, const exact *e, ek_parts *parts)
{
    memset(e->b, 0, e->n * e->n * sizeof *e->b);
    add_pairs(e, 1, true, false);
    for (size_t i = 0; i < e->n; i++) {
        parts->largest_diagonal = fmax(parts->largest_diagonal, e->b[i * e->n + i]);
        for (size_t j = 0; j <= i; j++)
            e->a[i * e->n + j] = e->a[j * e->n + i] =
                ldexp(e->b[i * e->n + j], -problem->b.exponent) + (i == j ? problem->b.shift : 0);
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
    double error = residual(problem, e);
    if (report->spectrum_low > error || report->spectrum_high < -error)
        error = 0;
    if (parts.negative_norm > 0) {
        rebuild(problem, e, &parts);
        EK_TRY(ek_check_fits(problem, &parts));
    }
    report->precision = EKILN_PRECISION_EXACT;
    report->engine = EKILN_ENGINE_AUTO;
    report->stages = report->deflated = 0;
    report->attempts++;
    report->error_bound = ek_error_bound(problem, &parts, error);
    report->estimated_error = error + (parts.negative_norm > 0 && parts.positive_norm > 0
                                           ? ek_unavoidable_error(problem, &parts)
                                           : problem->input_error);

    const ek_shape shape = shape_of(&problem->b);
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
