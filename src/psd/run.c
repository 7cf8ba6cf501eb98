/* The public runs: their arguments, and the loop over a batch. */
#include "src/psd/project.h"
#include "src/psd/staging.h"
#include "src/runtime/arguments.h"
#include "src/runtime/sized.h"
#include "src/runtime/view.h"

#include <math.h>
#include <stdio.h>

/* On host arrays, the views hold only the leading dimensions and strides. */
typedef struct request {
    ekiln_launch launch;
    ekiln_psd_tolerance tolerance;
    ek_shape shape;
    ekiln_view a, result;
    const char *host_a;
    char *host_result;
} request;

static ekiln_status check_tolerance(const ekiln_psd_tolerance *tolerance)
{
    if (!isfinite(tolerance->rtol) || tolerance->rtol < 0)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "rtol is %g, and must be finite and at least 0",
                       tolerance->rtol);
    if (!isfinite(tolerance->atol) ||
        (tolerance->atol < 0 && tolerance->atol != EKILN_DEFAULT_ATOL))
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "atol is %g, and must be finite and at least 0",
                       tolerance->atol);
    if (!isfinite(tolerance->min_eigenvalue))
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "min_eigenvalue is %g, and must be finite",
                       tolerance->min_eigenvalue);
    return EKILN_OK;
}

static ekiln_status read_request(const ekiln_psd *plan, const ekiln_launch *launch,
                                 const ekiln_psd_tolerance *tolerance,
                                 const ekiln_psd_report *report, request *out)
{
    *out = (request){.launch = EKILN_LAUNCH_INIT, .tolerance = EKILN_PSD_TOLERANCE_INIT};
    if (!plan)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`plan` is NULL");
    EK_TRY(ek_launch_read(launch, plan->options.batch, &out->launch));
    EK_TRY(ek_sized_read(&out->tolerance, tolerance, "tolerance"));
    EK_TRY(ek_sized_check(report, sizeof *report, "report"));
    out->shape = (ek_shape){plan->options.order, plan->options.order, out->launch.batch,
                            ek_real_bytes(plan->options.dtype == EKILN_F64)};
    return check_tolerance(&out->tolerance);
}

static ekiln_status project_one(ekiln_psd *plan, const request *run, size_t index,
                                ekiln_psd_report *report)
{
    /* Each step adds a small number to the seed, so the caller's seeds are spread far apart. */
    ek_problem problem = {
        ek_plan_operand(plan), run->result, run->tolerance,
        &run->launch,          index,       .seed = plan->options.seed * 0x9e3779b97f4a7c15U};
    problem.b.view = run->a;
    const size_t from = problem.b.view.offset += index * run->a.stride;
    const size_t to = problem.result.offset += index * run->result.stride;
    if (!run->host_a)
        return ek_project(plan, &problem, report);
    EK_TRY(
        ek_stage_in(plan, &problem, run->host_a + from * run->shape.element_bytes, run->a.leading));
    const ekiln_status status = ek_project(plan, &problem, report);
    if (status == EKILN_OK || status == EKILN_MISSED)
        EK_TRY(ek_stage_out(plan, &problem, run->host_result + to * run->shape.element_bytes,
                            run->result.leading));
    return status;
}

static double error_ratio(const ekiln_psd_report *report)
{
    return report->estimated_error > 0 ? report->estimated_error / report->error_bound : 0;
}

static void merge(ekiln_psd_report *total, const ekiln_psd_report *one)
{
    const bool is_worst =
        total->precision == EKILN_PRECISION_AUTO || error_ratio(one) > error_ratio(total);
    const ekiln_psd_report other = is_worst ? *total : *one;
    if (is_worst)
        *total = *one;
    total->products += other.products;
    total->scan_ms += other.scan_ms;
    total->sketch_ms += other.sketch_ms;
    total->deflate_ms += other.deflate_ms;
    total->design_ms += other.design_ms;
    total->filter_ms += other.filter_ms;
    total->check_ms += other.check_ms;
    total->write_ms += other.write_ms;
}

static bool spares_the_others(ekiln_status status)
{
    return status == EKILN_OK || status == EKILN_MISSED || status == EKILN_NOT_FINITE;
}

static ekiln_status project_batch(ekiln_psd *plan, const request *run, ekiln_psd_report *total)
{
    ekiln_status worst = EKILN_OK;
    char cause[4096] = "";
    for (size_t i = 0; i < run->shape.batch; i++) {
        ekiln_psd_report report = EKILN_PSD_REPORT_INIT;
        ekiln_status status = spares_the_others(worst) ? EKILN_OK : worst;
        if (status == EKILN_OK && run->shape.length > 0)
            status = project_one(plan, run, i, &report);
        if (status == EKILN_OK || status == EKILN_MISSED)
            merge(total, &report);
        if (status != worst && (status > worst || !spares_the_others(status))) {
            worst = status;
            snprintf(cause, sizeof cause, "%s", ekiln_last_error());
        }
        if (run->launch.statuses)
            run->launch.statuses[i] = status;
    }
    return worst == EKILN_OK ? worst : EK_FAIL(worst, "%s", cause);
}

static ekiln_status execute(ekiln_psd *plan, const request *run, ekiln_psd_report *theirs)
{
    ekiln_psd_report report = EKILN_PSD_REPORT_INIT;
    EK_TRY(ek_stream_begin(&plan->stream, &run->launch));
    const ekiln_status status =
        ek_stream_end(&plan->stream, &run->launch, project_batch(plan, run, &report));
    report.met = status == EKILN_OK;
    report.narrowed = ek_plan_narrows(plan);
    report.workspace_bytes = plan->stream.memory_bytes;
    ek_sized_write(theirs, &report);
    return status;
}

ekiln_status ekiln_psd_run(ekiln_psd *plan, const ekiln_launch *launch, const ekiln_view *a,
                           const ekiln_view *result, const ekiln_psd_tolerance *tolerance,
                           ekiln_psd_report *report)
{
    request run;
    EK_TRY(read_request(plan, launch, tolerance, report, &run));
    const ekiln_context *context = plan->stream.context;
    EK_TRY(ek_check_buffer_type(context, plan->options.dtype));
    EK_TRY(ek_view_read(context, a, "a", &run.shape, false, &run.a));
    EK_TRY(ek_view_read(context, result, "result", &run.shape, true, &run.result));
    EK_TRY(ek_views_check_same_or_apart(&(ek_region){"a", &run.a, &run.shape},
                                        &(ek_region){"result", &run.result, &run.shape}));
    return execute(plan, &run, report);
}

static ekiln_status host_view(const void *array, size_t leading, const char *name,
                              const ek_shape *shape, ekiln_view *view)
{
    leading = leading == EKILN_DENSE ? shape->length : leading;
    if (!array && shape->length > 0 && shape->batch > 0)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is NULL", name);
    EK_TRY(ek_check_leading(leading, shape->length, name));
    *view = (ekiln_view){.leading = leading, .stride = shape->length * leading};
    return EKILN_OK;
}

ekiln_status ekiln_psd_run_host(ekiln_psd *plan, const ekiln_launch *launch, const void *a,
                                size_t a_leading, void *result, size_t result_leading,
                                const ekiln_psd_tolerance *tolerance, ekiln_psd_report *report)
{
    request run;
    EK_TRY(read_request(plan, launch, tolerance, report, &run));
    EK_TRY(host_view(a, a_leading, "a", &run.shape, &run.a));
    EK_TRY(host_view(result, result_leading, "result", &run.shape, &run.result));
    run.host_a = a;
    run.host_result = result;
    return execute(plan, &run, report);
}
