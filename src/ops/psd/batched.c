#include "src/ops/psd/batched.h"

#include "src/ops/psd/batched_filter.h"
#include "src/ops/psd/batched_jacobi.h"
#include "src/ops/psd/project.h"

#include <float.h>
#include <math.h>
#include <string.h>

kg_members_spec ek_members_spec(const ekiln_psd *plan, bool f64)
{
    return (kg_members_spec){ek_plan_holds_f64(plan), f64, plan->members.cones != NULL};
}

#define VIEW_ARGS(view)                                                                            \
    ek_mem((view).buffer), ek_ulong((view).offset), ek_ulong((view).leading),                      \
        ek_ulong((view).stride)

void ek_launch_on_crowd(ekiln_psd *plan, const ek_request *run, const ek_crowd *crowd,
                        const ek_call *own)
{
    /* Numbers in the caller's units may be outside the range of the device's type. */
    const ekiln_psd_tolerance *tolerance = &run->tolerance;
    const bool default_atol = tolerance->atol == EKILN_DEFAULT_ATOL;
    int exponents[2];
    const double atol = frexp(default_atol ? 0 : tolerance->atol, &exponents[0]);
    const double floor = frexp(tolerance->min_eigenvalue, &exponents[1]);
    const ek_arg shared[] = {ek_uint(crowd->order),
                             ek_uint(crowd->count),
                             ek_mem(crowd->table),
                             ek_uint(crowd->first),
                             ek_uint(plan->members.upper),
                             VIEW_ARGS(run->a),
                             VIEW_ARGS(run->result),
                             ek_mem(run->narrowed ? plan->narrowing.memory : NULL),
                             ek_mem(plan->verdicts.memory),
                             ek_mem(plan->details.memory),
                             ek_real(false, fmin(tolerance->rtol, FLT_MAX)),
                             ek_real(false, default_atol ? ek_plan_default_atol(plan) : 0),
                             ek_real(false, default_atol ? ek_plan_working_atol(plan) : 0),
                             ek_real(false, atol),
                             ek_uint((size_t)exponents[0]),
                             ek_real(ek_plan_holds_f64(plan), floor),
                             ek_uint((size_t)exponents[1]),
                             ek_uint(tolerance->both_sides),
                             ek_uint(crowd->is_last)};
    enum {
        SHARED = sizeof shared / sizeof *shared,
        MOST_OWN = 8
    };
    ek_arg args[SHARED + MOST_OWN];
    memcpy(args, shared, sizeof shared);
    memcpy(args + SHARED, own->args, own->arg_count * sizeof *args);
    ek_launch(&plan->stream, &(ek_call){own->generator, own->spec, own->spec_size, own->groups,
                                        args, SHARED + own->arg_count});
}

static size_t detail_bytes(const ekiln_psd *plan, size_t count)
{
    return count * ek_real_bytes(ek_plan_holds_f64(plan));
}

uint64_t ek_together_bytes(const ekiln_psd *plan)
{
    const ek_members *members = &plan->members;
    return members->together * (sizeof(float) + detail_bytes(plan, KG_DETAILS) +
                                (members->cones ? 2 : 1) * sizeof(kg_member)) +
           (members->together && members->count == 1 ? detail_bytes(plan, members->order) : 0);
}

/* After a cancellation too, since the launches before it have written results. */
static ekiln_status read_verdicts(ekiln_psd *plan, size_t first, size_t count)
{
    const ekiln_status before = ek_stream_resume(&plan->stream);
    float *verdicts = plan->host_verdicts + first;
    if (count > 0)
        ek_read_at(&plan->stream, plan->verdicts.memory, first * sizeof *verdicts,
                   count * sizeof *verdicts, verdicts);
    for (size_t i = 0; i < count && !ek_stream_is_live(&plan->stream); i++)
        verdicts[i] = KG_TRY_HARDER;
    return plan->stream.status == EKILN_OK ? before : plan->stream.status;
}

/* Lets the launches for a whole class report their progress. */
static void pace(ekiln_psd *plan, const ek_request *run, const ek_crowd *all, const char *step)
{
    const double batch = (double)run->launch.batch;
    plan->stream.pace = (ek_pace){&run->launch, step, (double)all->first / batch,
                                  (double)(all->first + all->count) / batch};
}

/* Those of a class that are still to be settled, in a table of their own. */
static ek_crowd unsettled(ekiln_psd *plan, const ek_crowd *all)
{
    const float *verdicts = plan->host_verdicts + all->first;
    uint32_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += verdicts[i] == KG_TRY_HARDER;
    if (count == 0)
        return (ek_crowd){0};
    for (size_t i = 0, listed = 0; i < all->count; i++)
        if (verdicts[i] == KG_TRY_HARDER)
            plan->host_retries[listed++] = ek_member_at(&plan->members, all->first + i);
    cl_mem table =
        ek_reserve(&plan->stream, &plan->retries, plan->members.together * sizeof(kg_member));
    ek_write(&plan->stream, table, count * sizeof(kg_member), plan->host_retries);
    return (ek_crowd){all->order, table, 0, count};
}

static ekiln_status finish_by_jacobi(ekiln_psd *plan, const ek_request *run, const ek_crowd *all,
                                     ek_class *class, ekiln_psd_report *method)
{
    method->precision = EKILN_PRECISION_EXACT;
    method->attempts = 1;
    if (ek_plan_holds_f64(plan) || !plan->stream.profile->has_f64)
        return EKILN_OK;
    const ek_crowd rest = unsettled(plan, all);
    if (rest.count == 0 || !ek_jacobi_serves(plan, class, true))
        return plan->stream.status;
    method->attempts++;
    pace(plan, run, all, "exact");
    ek_jacobi_crowd(plan, run, rest, true);
    return read_verdicts(plan, all->first, all->count);
}

static ekiln_status finish_by_filter(ekiln_psd *plan, const ek_request *run, const ek_crowd *all,
                                     ek_class *class, ekiln_psd_report *method)
{
    ek_crowd rest = *all;
    const unsigned usual = class->warm_effort;
    for (unsigned effort = usual && ek_backoff_is_due(&class->backoff) ? 0 : usual;
         effort < ek_filter_efforts(plan) && rest.count > 0; effort++) {
        if (plan->options.warm_start && rest.count > all->count / 2 && !plan->stream.rehearsing)
            class->warm_effort = effort;
        EK_TRY(ek_progress(plan, &(ek_problem){.launch = &run->launch, .slot = all->first},
                           "filter", 0));
        ek_filter_crowd(plan, run, class, &rest, effort, method);
        EK_TRY(read_verdicts(plan, all->first, all->count));
        rest = unsettled(plan, all);
    }
    if (class->warm_effort < usual)
        class->backoff = (ek_backoff){0};
    return EKILN_OK;
}

static ekiln_status read_details(ekiln_psd *plan, const ek_request *run, size_t slot,
                                 ekiln_psd_report *report)
{
    const bool f64 = ek_plan_holds_f64(plan);
    const float verdict = plan->host_verdicts[slot];

    double details[KG_DETAILS];
    EK_TRY(ek_read_reals_at(&plan->stream, plan->details.memory, f64, slot * KG_DETAILS, KG_DETAILS,
                            details));
    if (verdict == KG_OVERFLOWS)
        return ek_refuse_overflow(plan, slot);
    if (verdict == KG_HAS_NAN)
        return ek_refuse_entry(plan, slot, (size_t)details[plan->members.upper],
                               (size_t)details[!plan->members.upper]);
    const int exponent = -(int)details[KG_DETAIL_EXPONENT] -
                         (run->narrowed ? (int)plan->host_narrowing[slot][0] : 0);
    report->met = verdict <= 1;
    report->estimated_error = ldexp(details[KG_DETAIL_ERROR], exponent);
    report->error_bound = ldexp(details[KG_DETAIL_BOUND], exponent);
    report->spectrum_low = ldexp(details[KG_DETAIL_LOW], exponent);
    report->spectrum_high = ldexp(details[KG_DETAIL_HIGH], exponent);
    if (plan->eigenvalues.memory && report->precision == EKILN_PRECISION_EXACT) {
        double values[EK_SMALL_ORDER];
        EK_TRY(ek_read_reals(&plan->stream, plan->eigenvalues.memory, f64, plan->members.order,
                             values));
        for (size_t i = 0; i < plan->members.order; i++)
            ek_histogram_add(report->histogram, EKILN_PSD_HISTOGRAM_BINS, details[KG_DETAIL_LOW],
                             details[KG_DETAIL_HIGH], &(ek_node){.value = values[i], .count = 1});
    }
    return ek_status_of_report(plan, report, &run->tolerance, slot);
}

/* Only the worst result and the first refusal are read in detail. */
static void record(ekiln_psd *plan, ek_request *run, size_t count, const ekiln_psd_report *methods)
{
    const float *verdicts = plan->host_verdicts;
    size_t notable[] = {count, count};
    float highest = KG_TRY_HARDER;
    /* This is a good part of a call on small members, so the usual verdict takes one test. */
    memset(plan->statuses, 0, run->launch.batch * sizeof *plan->statuses);
    run->first_unsettled = count;
    for (size_t slot = 0; slot < count; slot++) {
        const float verdict = verdicts[slot];
        if (verdict >= 0 && verdict <= 1 && verdict <= highest)
            continue;
        plan->statuses[ek_index_of(&plan->members, slot)] = verdict < 0   ? EKILN_NOT_FINITE
                                                            : verdict > 1 ? EKILN_MISSED
                                                                          : EKILN_OK;
        if (verdict > highest) {
            highest = verdict;
            notable[0] = slot;
        } else if (verdict == KG_TRY_HARDER) {
            run->first_unsettled = slot < run->first_unsettled ? slot : run->first_unsettled;
        } else if (verdict < 0 && notable[1] == count) {
            notable[1] = slot;
        }
    }
    for (size_t i = 0; i < 2; i++) {
        if (notable[i] == count)
            continue;
        const ek_class *class = ek_class_of(&plan->members, notable[i]);
        ekiln_psd_report report = methods[class - plan->members.classes];
        report.products = 0;
        ek_request_record(plan, run, notable[i], read_details(plan, run, notable[i], &report),
                          &report);
    }
}

/* Returns how many slots Jacobi's launches span. A class whose program fails takes another route.
 */
static size_t start_jacobi(ekiln_psd *plan, const ek_request *run, const ek_crowd *crowds)
{
    ek_members *members = &plan->members;
    size_t span = 0;
    for (size_t i = 0; i < members->class_count; i++) {
        ek_class *class = &members->classes[i];
        if (class->route == EK_BY_JACOBI && !ek_jacobi_serves(plan, class, ek_plan_holds_f64(plan)))
            class->route =
                ek_route_without_jacobi(&plan->options, class->order, members->count > 1);
        if (class->route != EK_BY_JACOBI)
            continue;
        pace(plan, run, &crowds[i], "exact");
        ek_jacobi_crowd(plan, run, crowds[i], ek_plan_holds_f64(plan));
        span = class->first + crowds[i].count;
    }
    return span;
}

ekiln_status ek_project_together(ekiln_psd *plan, ek_request *run)
{
    ek_stream *stream = &plan->stream;
    ek_members *members = &plan->members;
    const size_t count =
        members->together < run->launch.batch ? members->together : run->launch.batch;
    const double start = ek_stream_now_ms(stream);
    for (size_t slot = 0; slot < count; slot++)
        plan->host_verdicts[slot] = KG_TRY_HARDER;
    if (count == 0)
        return EKILN_OK;
    ek_reserve(stream, &plan->verdicts, members->together * sizeof(float));
    ek_reserve(stream, &plan->details, detail_bytes(plan, members->together * KG_DETAILS));
    if (members->cones && !plan->table_is_current) {
        const size_t bytes = members->together * sizeof(kg_member);
        ek_write(stream, ek_reserve(stream, &plan->table, bytes), bytes, members->cones);
        plan->table_is_current = stream->status == EKILN_OK;
    }
    EK_TRY(ek_progress(plan, &(ek_problem){.launch = &run->launch}, "exact", 0));
    /* A cancelled run also reads the verdicts of members that no launch has reached. */
    if (run->launch.progress)
        ek_write(stream, plan->verdicts.memory, count * sizeof(float), plan->host_verdicts);

    ek_crowd crowds[EK_MAX_CLASSES] = {0};
    for (size_t i = 0; i < members->class_count; i++)
        crowds[i] =
            (ek_crowd){members->classes[i].order, plan->table.memory, members->classes[i].first,
                       members->cones ? members->classes[i].count : count};
    ekiln_status status = read_verdicts(plan, 0, start_jacobi(plan, run, crowds));
    ekiln_psd_report methods[EK_MAX_CLASSES];
    for (size_t i = 0; i < members->class_count; i++) {
        ek_class *class = &members->classes[i];
        methods[i] = (ekiln_psd_report)EKILN_PSD_REPORT_INIT;
        for (size_t k = 0; class->route != EK_BY_JACOBI && k < crowds[i].count; k++)
            plan->host_verdicts[class->first + k] = KG_TRY_HARDER;
        if (status == EKILN_OK && class->route != EK_ONE_BY_ONE)
            status = (class->route == EK_BY_JACOBI ? finish_by_jacobi : finish_by_filter)(
                plan, run, &crowds[i], class, &methods[i]);
        run->report.products += methods[i].products;
        run->attempts[i] = methods[i].attempts;
    }
    record(plan, run, count, methods);
    run->report.filter_ms += ek_stream_now_ms(stream) - start;
    return status;
}
