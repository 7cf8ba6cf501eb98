#include "src/ops/psd/project.h"

#include "src/ops/psd/exact.h"
#include "src/ops/psd/search.h"

#include <math.h>

static ekiln_status write_result(ekiln_psd *plan, const ek_problem *problem, ek_blend blend,
                                 ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    ek_operand source = problem->b;
    EK_TRY(ek_stream_step(&plan->stream, "write", 0.95));
    /* Unshifted and unscaled, a copy is exact. */
    if (blend.operand_weight == 1 && blend.weight == 0)
        source.shift = source.exponent = 0;
    blend.floor = source.shift;
    ek_unpack(&plan->stream, &source, &blend, &problem->result);
    EK_TRY(ek_stream_wait(&plan->stream));
    report->write_ms = ek_stream_now_ms(&plan->stream) - start;
    return EKILN_OK;
}

static ekiln_status write_filtered(ekiln_psd *plan, const ek_problem *problem,
                                   const ek_attempt *chosen, const ek_deflation *deflation,
                                   ekiln_psd_report *report)
{
    report->method = EKILN_PSD_FILTER;
    report->precision = chosen->design.precision;
    report->engine = ek_plan_kernel(plan, chosen->design.precision)->engine;
    report->stages = chosen->filtered.stages;
    report->deflated = (uint32_t)deflation->term.v.rows;
    report->estimated_error = chosen->findings.error;
    report->error_bound =
        ek_error_bound(&problem->promise, &chosen->findings.parts, chosen->findings.error);
    if (chosen->findings.definite)
        return write_result(
            plan, problem, (ek_blend){chosen->findings.definite > 0, 0, chosen->filtered.magnitude},
            report);
    EK_TRY(ek_check_fits(plan, problem, &chosen->findings.parts));
    return write_result(plan, problem,
                        (ek_blend){0.5, 0.5, chosen->filtered.magnitude,
                                   ek_deflation_closing_term(&plan->work, deflation)},
                        report);
}

static ekiln_status project_exactly(ekiln_psd *plan, const ek_problem *problem,
                                    ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    ek_exact_part part = {.side = 1};
    if (problem->promise.norm > 0) {
        EK_TRY(ek_find_part(plan, problem, report, &part));
        EK_TRY(ek_check_fits(plan, problem, &part.parts));
        report->attempts++;
    } else {
        report->histogram[0] = (double)problem->b.a.rows;
    }
    report->filter_ms += ek_stream_now_ms(&plan->stream) - start;
    report->precision = EKILN_PRECISION_EXACT;
    report->error_bound = ek_error_bound(&problem->promise, &part.parts, part.error);
    report->estimated_error =
        part.error + (part.matrix.stored.memory
                          ? ek_unavoidable_error(&problem->promise, &part.parts)
                          : problem->promise.input_error);
    return write_result(
        plan, problem,
        (ek_blend){part.side < 0, part.matrix.stored.memory ? part.side : 0, part.matrix}, report);
}

static ekiln_status project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    EK_TRY(ek_stream_step(&plan->stream, "scan", 0));
    EK_TRY(ek_scan(&plan->work, &problem->b.a));
    EK_TRY(ek_problem_scale(plan, problem, plan->work.host_numbers));
    report->scan_ms = ek_stream_now_ms(&plan->stream) - start;
    /* A dry run scans zeros, and never finds that a filter should yield. */
    if (plan->stream.is_dry)
        problem->promise.norm = (double)ek_stream_choose(&plan->stream, 0, 2);
    if (problem->promise.norm == 0 || ek_plan_starts_exact(plan) ||
        (plan->stream.is_dry && ek_exact_is_open(plan) && !ek_stream_branch(&plan->stream, true)))
        return project_exactly(plan, problem, report);

    ek_attempt chosen;
    ek_deflation deflation;
    EK_TRY(ek_search(plan, problem, report, &chosen, &deflation));
    return chosen.yields_to_exact ? project_exactly(plan, problem, report)
                                  : write_filtered(plan, problem, &chosen, &deflation, report);
}

ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    EK_TRY(project(plan, problem, report));
    if (!plan->stream.is_dry)
        ek_log(plan->stream.context, EKILN_LOG_DEBUG,
               "%s after %u attempts, in ms: scan %.2f, sketch %.2f, deflate %.2f, design %.2f, "
               "filter %.2f, check %.2f, write %.2f",
               ekiln_precision_name(report->precision), report->attempts, report->scan_ms,
               report->sketch_ms, report->deflate_ms, report->design_ms, report->filter_ms,
               report->check_ms, report->write_ms);
    report->met = report->estimated_error <= report->error_bound;
    report->estimated_error = ek_unscaled(problem, report->estimated_error);
    report->error_bound = ek_unscaled(problem, report->error_bound);
    report->spectrum_low = ek_unscaled(problem, report->spectrum_low + problem->promise.floor);
    report->spectrum_high = ek_unscaled(problem, report->spectrum_high + problem->promise.floor);
    return ek_status_of_report(plan, report, &problem->tolerance, problem->slot);
}
