#include "src/ops/psd/project.h"

#include "src/ops/psd/definite.h"
#include "src/ops/psd/exact.h"
#include "src/ops/psd/search.h"
#include "src/ops/psd/track.h"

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

static ekiln_status solve_exactly(ekiln_psd *plan, const ek_problem *problem,
                                  ekiln_psd_report *report, ek_solution *solution)
{
    ek_exact_part part = {.side = 1};
    if (problem->promise.norm > 0) {
        EK_TRY(ek_find_part(plan, problem, report, &part));
        EK_TRY(ek_check_fits(plan, problem, &part.parts));
        report->attempts++;
    } else {
        report->histogram[0] = (double)problem->b.a.rows;
    }
    const bool is_copy = !part.matrix.stored.memory;
    report->precision = EKILN_PRECISION_EXACT;
    *solution =
        (ek_solution){true,
                      {part.side < 0, is_copy ? 0 : part.side, part.matrix},
                      part.error + (is_copy ? problem->promise.input_error
                                            : ek_unavoidable_error(&problem->promise, &part.parts)),
                      ek_error_bound(&problem->promise, &part.parts, part.error)};
    return EKILN_OK;
}

static ekiln_status sketch(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report)
{
    const double start = ek_stream_now_ms(&plan->stream);
    const ek_spectrum *spectrum = &plan->work.spectrum;
    EK_TRY(ek_sketch_problem(plan, problem, &(ek_deflation){0}));
    report->spectrum_low = spectrum->low;
    report->spectrum_high = spectrum->high;
    for (size_t i = 0; i < spectrum->node_count; i++)
        ek_histogram_add(report->histogram, EKILN_PSD_HISTOGRAM_BINS, spectrum->low, spectrum->high,
                         &spectrum->nodes[i]);
    report->sketch_ms = ek_stream_now_ms(&plan->stream) - start;
    return EKILN_OK;
}

typedef ekiln_status method(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                            ek_solution *solution);

static ekiln_status try_timed(method *solve, ekiln_psd *plan, const ek_problem *problem,
                              ekiln_psd_report *report, ek_solution *solution)
{
    const double start = ek_stream_now_ms(&plan->stream);
    if (!solution->found)
        EK_TRY(solve(plan, problem, report, solution));
    report->filter_ms += ek_stream_now_ms(&plan->stream) - start;
    return EKILN_OK;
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
    ek_solution solution = {0};
    if (problem->promise.norm > 0 && !ek_plan_starts_exact(plan) &&
        !(plan->stream.is_dry && ek_exact_is_open(plan) &&
          !ek_stream_branch(&plan->stream, true))) {
        EK_TRY(sketch(plan, problem, report));
        EK_TRY(try_timed(ek_try_definite, plan, problem, report, &solution));
        EK_TRY(try_timed(ek_try_subspace, plan, problem, report, &solution));
        if (!solution.found)
            EK_TRY(ek_search(plan, problem, report, &solution));
    }
    EK_TRY(try_timed(solve_exactly, plan, problem, report, &solution));
    report->estimated_error = solution.error;
    report->error_bound = solution.bound;
    return write_result(plan, problem, solution.blend, report);
}

ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    EK_TRY(project(plan, problem, report));
    if (!plan->stream.is_dry)
        ek_log(
            plan->stream.context, EKILN_LOG_DEBUG,
            "%s in %s after %u attempts, in ms: scan %.2f, sketch %.2f, deflate %.2f, design %.2f, "
            "filter %.2f, check %.2f, write %.2f",
            ekiln_psd_method_name(report->method), ekiln_precision_name(report->precision),
            report->attempts, report->scan_ms, report->sketch_ms, report->deflate_ms,
            report->design_ms, report->filter_ms, report->check_ms, report->write_ms);
    report->met = report->estimated_error <= report->error_bound;
    report->estimated_error = ek_unscaled(problem, report->estimated_error);
    report->error_bound = ek_unscaled(problem, report->error_bound);
    report->spectrum_low = ek_unscaled(problem, report->spectrum_low + problem->promise.floor);
    report->spectrum_high = ek_unscaled(problem, report->spectrum_high + problem->promise.floor);
    return ek_status_of_report(plan, report, &problem->tolerance, problem->slot);
}
