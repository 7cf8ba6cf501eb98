#include "src/psd/project.h"

#include "src/product/engine.h"
#include "src/psd/exact.h"
#include "src/psd/search.h"
#include "src/psd/sketch.h"

#include <math.h>

static ekiln_status write_result(ekiln_psd *plan, const ek_problem *problem,
                                 const ek_attempt *chosen, const ek_deflation *deflation,
                                 ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    ek_operand source = problem->b;
    ek_blend blend = {.matrix = chosen->filtered.magnitude, .floor = source.shift};
    EK_TRY(ek_progress(plan, problem, "write", 0.95));
    if (chosen->findings.definite > 0) {
        /* Unshifted and unscaled, the copy is exact. */
        blend.operand_weight = 1;
        blend.floor = source.shift = source.exponent = 0;
    } else if (chosen->findings.definite == 0) {
        EK_TRY(ek_check_fits(plan, problem, &chosen->findings.parts));
        blend.operand_weight = blend.weight = 0.5;
        blend.low_rank = ek_deflation_closing_term(plan, deflation);
    }
    ek_unpack(&plan->stream, &source, &blend, &problem->result);
    EK_TRY(ek_stream_wait(&plan->stream));
    report->write_ms = ek_stream_now_ms(&plan->stream) - start;
    report->estimated_error = chosen->error;
    report->error_bound = chosen->bound;
    return EKILN_OK;
}

static ekiln_status project_zero(ekiln_psd *plan, const ek_problem *problem,
                                 ekiln_psd_report *report)
{
    const ek_attempt none = {.findings.definite = -1,
                             .error = problem->input_error,
                             .bound = ek_error_bound(problem, &(ek_parts){0}, 0)};
    report->histogram[0] = (double)problem->b.order;
    report->precision = EKILN_PRECISION_EXACT;
    return write_result(plan, problem, &none, &(ek_deflation){0}, report);
}

static bool exact_may_do_better(const ekiln_psd *plan, const ek_problem *problem,
                                const ek_attempt *chosen)
{
    return plan->options.precision == EKILN_PRECISION_AUTO &&
           problem->b.order <= EK_MAX_EXACT_ORDER &&
           ek_plan_affords(plan, problem->b.f64 ? KG_DOUBLE : KG_SINGLE) &&
           !ek_is_settled(chosen) && chosen->fixed_error < fmax(chosen->bound, chosen->error / 10);
}

static ekiln_status project_by_filter(ekiln_psd *plan, ek_problem *problem,
                                      ekiln_psd_report *report)
{
    const ek_problem fresh = *problem;
    const double start = ek_stream_now_ms(&plan->stream);
    EK_TRY(ek_progress(plan, problem, "scan", 0));
    EK_TRY(ek_scan(plan, &problem->b));
    EK_TRY(ek_problem_scale(plan, problem, plan->host_numbers));
    report->scan_ms = ek_stream_now_ms(&plan->stream) - start;
    if (problem->norm == 0)
        return project_zero(plan, problem, report);

    ek_attempt chosen;
    ek_deflation deflation;
    EK_TRY(ek_search(plan, problem, report, &chosen, &deflation));
    if (exact_may_do_better(plan, problem, &chosen)) {
        *problem = fresh;
        return ek_project_exactly(plan, problem, report);
    }
    report->precision = ek_precision_of(chosen.design.storage);
    report->engine = ek_method_engine(ek_plan_method(plan, chosen.design.storage));
    report->stages = chosen.design.depth;
    report->deflated = (uint32_t)deflation.term.v.count;
    return write_result(plan, problem, &chosen, &deflation, report);
}

ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    EK_TRY(ek_plan_starts_exact(plan) ? ek_project_exactly(plan, problem, report)
                                      : project_by_filter(plan, problem, report));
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
