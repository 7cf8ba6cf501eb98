#include "src/ops/psd/project.h"

#include "src/blas/engine.h"
#include "src/ops/psd/exact.h"
#include "src/ops/psd/search.h"
#include "src/ops/psd/sketch.h"

#include <math.h>

static ekiln_status write_result(ekiln_psd *plan, const ek_problem *problem, ek_blend blend,
                                 ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    ek_operand source = problem->b;
    EK_TRY(ek_progress(plan, problem, "write", 0.95));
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
    report->precision = ek_precision_of(chosen->design.storage);
    report->engine = ek_method_engine(ek_plan_method(plan, chosen->design.storage));
    report->stages = chosen->filtered.stages;
    report->deflated = (uint32_t)deflation->term.v.count;
    report->estimated_error = chosen->findings.error;
    report->error_bound = ek_error_bound(problem, &chosen->findings.parts, chosen->findings.error);
    if (chosen->findings.definite)
        return write_result(
            plan, problem, (ek_blend){chosen->findings.definite > 0, 0, chosen->filtered.magnitude},
            report);
    EK_TRY(ek_check_fits(plan, problem, &chosen->findings.parts));
    return write_result(plan, problem,
                        (ek_blend){0.5, 0.5, chosen->filtered.magnitude,
                                   ek_deflation_closing_term(plan, deflation)},
                        report);
}

ekiln_status ek_project_exactly(ekiln_psd *plan, const ek_problem *problem,
                                ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    ek_exact_part part = {.side = 1};
    if (problem->norm > 0) {
        EK_TRY(ek_find_part(plan, problem, report, &part));
        EK_TRY(ek_check_fits(plan, problem, &part.parts));
        report->attempts++;
    } else {
        report->histogram[0] = (double)problem->b.order;
    }
    report->filter_ms += ek_stream_now_ms(&plan->stream) - start;
    report->precision = EKILN_PRECISION_EXACT;
    report->error_bound = ek_error_bound(problem, &part.parts, part.error);
    report->estimated_error =
        part.error +
        (part.matrix.memory ? ek_unavoidable_error(problem, &part.parts) : problem->input_error);
    return write_result(plan, problem,
                        (ek_blend){part.side < 0, part.matrix.memory ? part.side : 0, part.matrix},
                        report);
}

static ekiln_status project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    EK_TRY(ek_progress(plan, problem, "scan", 0));
    EK_TRY(ek_scan(plan, &problem->b));
    EK_TRY(ek_problem_scale(plan, problem, plan->host_numbers));
    report->scan_ms = ek_stream_now_ms(&plan->stream) - start;
    if (problem->norm == 0 || ek_plan_starts_exact(plan))
        return ek_project_exactly(plan, problem, report);

    ek_attempt chosen;
    ek_deflation deflation;
    EK_TRY(ek_search(plan, problem, report, &chosen, &deflation));
    return chosen.yields_to_exact ? ek_project_exactly(plan, problem, report)
                                  : write_filtered(plan, problem, &chosen, &deflation, report);
}

ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    EK_TRY(project(plan, problem, report));
    report->met = report->estimated_error <= report->error_bound;
    report->estimated_error = ek_unscaled(problem, report->estimated_error);
    report->error_bound = ek_unscaled(problem, report->error_bound);
    report->spectrum_low = ek_unscaled(problem, report->spectrum_low + problem->floor);
    report->spectrum_high = ek_unscaled(problem, report->spectrum_high + problem->floor);
    return ek_status_of_report(plan, report, &problem->tolerance, problem->slot);
}

ek_operand ek_plan_operand(const ekiln_psd *plan)
{
    return (ek_operand){
        .order = plan->order, .f64 = ek_plan_holds_f64(plan), .upper = plan->members.upper};
}
