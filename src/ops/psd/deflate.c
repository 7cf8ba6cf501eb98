#include "src/ops/psd/deflate.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    NORM_PROBES = 8
};

/* out[i] = keep * out[i] + factors[i] * in[i] */
static void scale_each(ekiln_psd *plan, ek_vectors in, const double *factors, double keep,
                       ek_vectors out)
{
    double *weights = memset(plan->host_numbers, 0, in.count * in.count * sizeof *weights);
    for (size_t i = 0; i < in.count; i++)
        weights[i * (in.count + 1)] = factors[i];
    ek_write_reals(&plan->stream, plan->numbers.memory, out.f64, in.count * in.count, weights);
    ek_combine(&plan->stream, in, plan->numbers.memory, keep, out);
}

static const double *read_gram(ekiln_psd *plan, ek_vectors set)
{
    ek_gram(&plan->stream, set, set, plan->numbers.memory);
    ek_plan_read_numbers(plan, set.f64, set.count * set.count);
    return plan->host_numbers;
}

static double squared_norm(ekiln_psd *plan, ek_vectors set)
{
    const double *gram = read_gram(plan, set);
    double sum = 0;
    for (size_t i = 0; i < set.count; i++)
        sum += gram[i * (set.count + 1)];
    return sum;
}

/* The pairs are exact for a matrix this far from B. It turns their images into residuals. */
static double backward_error(ekiln_psd *plan, const ek_eigenpairs *pairs)
{
    const size_t count = pairs->vectors.count;
    scale_each(plan, pairs->vectors, pairs->values, -1, pairs->images);
    double squares = 2 * squared_norm(plan, pairs->images);

    const double *gram = read_gram(plan, pairs->vectors);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            squares += pow((gram[i * count + j] - (i == j)) * pairs->values[i], 2);
    return sqrt(squares);
}

static double deflated_norm(ekiln_psd *plan, const ek_problem *problem,
                            const ek_deflation *deflation)
{
    const ek_vectors probes = ek_slice(deflation->term.u, EK_MAX_BLOCK, NORM_PROBES);
    const ek_vectors images = ek_slice(probes, NORM_PROBES, NORM_PROBES);
    ek_fill_probes(&plan->stream, probes, problem->seed, 1);
    ek_apply_deflated(plan, problem, deflation, probes, images);
    const double rounding = (probes.f64 ? DBL_EPSILON : FLT_EPSILON) * problem->norm;
    return sqrt(squared_norm(plan, images) / NORM_PROBES) + rounding;
}

ekiln_status ek_deflate(ekiln_psd *plan, const ek_problem *problem, const ek_outliers *outliers,
                        double goal, ek_deflation *deflation)
{
    ek_eigenpairs pairs;
    *deflation = (ek_deflation){0};
    EK_TRY(ek_lobpcg(plan, problem, outliers, goal, &pairs));
    const size_t count = pairs.vectors.count;
    if (count == 0)
        return EKILN_OK;
    deflation->error = backward_error(plan, &pairs);
    deflation->edge = pairs.next_magnitude;
    double factors[EK_MAX_BLOCK];
    for (size_t i = 0; i < count; i++) {
        deflation->moves[i] = pairs.values[i] - copysign(deflation->edge, pairs.values[i]);
        factors[i] = -deflation->moves[i];
    }
    deflation->term = (ek_low_rank){ek_slice(pairs.spare, 0, count), pairs.vectors};
    scale_each(plan, deflation->term.v, factors, 0, deflation->term.u);
    deflation->norm = deflated_norm(plan, problem, deflation);
    return plan->stream.status;
}

void ek_apply_deflated(ekiln_psd *plan, const ek_problem *problem, const ek_deflation *deflation,
                       ek_vectors in, ek_vectors out)
{
    ek_apply_operand(&plan->stream, &problem->b, in, out);
    if (deflation->term.v.count) {
        ek_gram(&plan->stream, deflation->term.v, in, plan->numbers.memory);
        ek_combine(&plan->stream, deflation->term.u, plan->numbers.memory, 1, out);
    }
}

void ek_deflation_restore_parts(const ek_deflation *deflation, ek_parts *parts)
{
    double largest = 0;
    for (size_t i = 0; i < deflation->term.v.count; i++) {
        const double move = fabs(deflation->moves[i]);
        double *norm = deflation->moves[i] > 0 ? &parts->positive_norm : &parts->negative_norm;
        *norm = sqrt(*norm * *norm + move * (move + 2 * deflation->edge));
        parts->positive_trace += fmax(0, deflation->moves[i]);
        largest = fmax(largest, deflation->moves[i]);
    }
    parts->largest_diagonal += largest;
}

ek_low_rank ek_deflation_closing_term(ekiln_psd *plan, const ek_deflation *deflation)
{
    double factors[EK_MAX_BLOCK];
    for (size_t i = 0; i < deflation->term.v.count; i++)
        factors[i] = fabs(deflation->moves[i]) / 2;
    if (deflation->term.v.count)
        scale_each(plan, deflation->term.v, factors, 0, deflation->term.u);
    return deflation->term;
}
