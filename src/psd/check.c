#include "src/psd/check.h"

#include "kernelgen/measure.h"
#include "src/runtime/kernel.h"

#include <math.h>

/* One eigenvalue of the other sign adds about 1 or more to the mean of |z -+ S z|^2. */
static const double DEFINITE = 0.02;

static ek_vectors sets(ek_vectors all, size_t first, size_t count)
{
    return ek_slice(all, first * EK_CHECK_PROBES, count * EK_CHECK_PROBES);
}

static ekiln_status mean_squares(ekiln_psd *plan, const ek_problem *problem, const ek_check *check,
                                 double *means)
{
    ek_stream *stream = &plan->stream;
    const size_t order = problem->b.order;
    const size_t count = (size_t)KG_CHECK_TERMS * EK_CHECK_PROBES;
    const ek_packed *sign = &check->filtered->sign;
    const ek_vectors all = ek_vectors_reserve(stream, &plan->probes, order, check->f64,
                                              (size_t)KG_CHECK_SETS * EK_CHECK_PROBES);
    const double image_bound = 2 * check->design->radius * sqrt((double)order);
    ek_fill_probes(stream, sets(all, KG_Z, 1), check->seed, 1);
    ek_apply_packed(stream, sign, sets(all, KG_Z, 1), 1, sets(all, KG_SZ, 1));
    ek_apply_deflated(plan, problem, check->deflation, sets(all, KG_Z, 2), sets(all, KG_AZ, 2));
    ek_apply_packed(stream, sign, sets(all, KG_AZ, 1), image_bound, sets(all, KG_SAZ, 1));
    ek_apply_packed(stream, sign, sets(all, KG_SAZ, 1), image_bound, sets(all, KG_SSAZ, 1));
    ek_apply_packed(stream, sign, sets(all, KG_SSAZ, 1), image_bound, sets(all, KG_SSSAZ, 1));
    ek_apply_packed(stream, &check->filtered->magnitude, sets(all, KG_Z, 1), 1,
                    sets(all, KG_GZ, 1));

    const kg_measure_spec spec = {.f64 = check->f64};
    EK_LAUNCH(stream, kg_check, &spec, EK_CHECK_PROBES, ek_uint(order), ek_uint(kg_padded(order)),
              ek_mem(all.memory), ek_mem(ek_plan_numbers(plan, count)));
    EK_TRY(ek_plan_read_numbers(plan, check->f64, count));
    for (size_t i = 0; i < count; i++)
        means[i % KG_CHECK_TERMS] += plan->host_numbers[i] / EK_CHECK_PROBES;
    return EKILN_OK;
}

/* Probes would give the norm of a part of low rank only to about 12%, so it is summed in full. */
static ekiln_status measure_parts(ekiln_psd *plan, const ek_filtered *filtered, ek_parts *parts)
{
    const size_t order = plan->order;
    const size_t groups = (order + 7) / 8;
    const ek_packed *magnitude = &filtered->magnitude;
    const kg_measure_spec spec = {magnitude->storage == KG_DOUBLE, magnitude->storage};
    EK_LAUNCH(&plan->stream, kg_part_norms, &spec, groups, ek_uint(order),
              ek_uint(kg_padded(order)), ek_mem(filtered->matrix.memory),
              ek_real(spec.f64, 1 / filtered->matrix.scale), ek_mem(magnitude->memory),
              ek_real(spec.f64, 1 / magnitude->scale), ek_real(spec.f64, magnitude->shift),
              ek_mem(ek_plan_numbers(plan, KG_PART_TERMS * groups)));
    EK_TRY(ek_plan_read_numbers(plan, spec.f64, KG_PART_TERMS * groups));
    double sums[KG_PART_TERMS] = {0};
    double largest = 0;
    for (size_t i = 0; i < KG_PART_TERMS * groups; i++) {
        sums[i % KG_PART_TERMS] += plan->host_numbers[i];
        if (i % KG_PART_TERMS == KG_PART_LARGEST_DIAGONAL)
            largest = fmax(largest, plan->host_numbers[i]);
    }
    *parts = (ek_parts){sqrt(sums[KG_PART_POSITIVE_SQUARES]), sqrt(sums[KG_PART_NEGATIVE_SQUARES]),
                        sums[KG_PART_POSITIVE_TRACE], largest};
    return EKILN_OK;
}

ekiln_status ek_run_check(ekiln_psd *plan, const ek_problem *problem, const ek_check *check,
                          ek_findings *findings)
{
    double means[KG_CHECK_TERMS] = {0};
    *findings = (ek_findings){0};
    EK_TRY(mean_squares(plan, problem, check, means));
    EK_TRY(measure_parts(plan, check->filtered, &findings->parts));
    ek_deflation_restore_parts(check->deflation, &findings->parts);

    /* An eigenvalue x whose sign comes out as s is off by x (1 - s) / 2. With r = 1 - s^2, the
     * square of that is at most x^2 r^2 (1 + 3 r) / 16, with equality at both ends, and probes can
     * sum it. */
    const double squares = means[KG_CHECK_UNCONVERGED];
    const double signed_squares = means[KG_CHECK_SIGNED_UNCONVERGED];
    findings->unconverged = sqrt(squares + 3 * fmax(0, squares - signed_squares)) / 4;
    findings->rounding = sqrt(means[KG_CHECK_COMMUTATOR] / 16 + means[KG_CHECK_LAST_PRODUCT] / 4);
    findings->diverged =
        !isfinite(signed_squares + findings->rounding + findings->parts.positive_norm) ||
        (signed_squares > 2.25 * squares && sqrt(squares) > 0.01 * check->design->radius);
    if (ek_design_can_prove(check->design))
        findings->definite =
            (means[KG_CHECK_NOT_POSITIVE] < DEFINITE) - (means[KG_CHECK_NOT_NEGATIVE] < DEFINITE);
    /* A deflated eigenvalue keeps its sign only if the edge is not 0. */
    for (size_t i = 0; i < check->deflation->term.v.count; i++)
        if (check->deflation->moves[i] * findings->definite < 0)
            findings->definite = 0;
    return EKILN_OK;
}
