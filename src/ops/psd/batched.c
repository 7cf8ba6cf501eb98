#include "src/ops/psd/batched.h"

#include "src/ops/psd/batched_exact.h"
#include "src/ops/psd/batched_filter.h"
#include "src/ops/psd/batched_jacobi.h"
#include "src/ops/psd/problem.h"

#include <math.h>
#include <string.h>

/* A filter can miss, so it may take only this part of the exact solver's time. After a miss the
 * next is less likely to do, unless a warm plan will remember that it does not. */
static const double FILTER_SHARE = 0.8, RETRY_SHARE = 0.5;

static size_t detail_bytes(const ekiln_psd *plan, size_t count)
{
    return count * kg_bytes(ek_plan_type(plan));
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

/* Lets the launches for a whole bucket report their progress. */
static void pace(ekiln_psd *plan, const ek_request *run, const ek_batch *all, const char *step)
{
    const double batch = (double)run->launch.batch;
    plan->stream.pace = (ek_pace){&run->launch, step, (double)all->first / batch,
                                  (double)(all->first + all->count) / batch};
}

/* Those of a bucket that are still to be settled, in a table of their own. */
static ek_batch unsettled(ekiln_psd *plan, const ek_batch *all)
{
    const float *verdicts = plan->host_verdicts + all->first;
    uint32_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += verdicts[i] == KG_TRY_HARDER;
    if (count == 0)
        return (ek_batch){0};
    for (size_t i = 0, listed = 0; i < all->count; i++)
        if (verdicts[i] == KG_TRY_HARDER)
            plan->host_retries[listed++] = ek_item_at(&plan->items, all->first + i);
    cl_mem table = ek_reserve(&plan->stream, &plan->retries, plan->items.batched * sizeof(kg_item));
    ek_write(&plan->stream, table, count * sizeof(kg_item), plan->host_retries);
    return (ek_batch){all->order, table, 0, count};
}

static ekiln_status finish_by_jacobi(ekiln_psd *plan, const ek_request *run, const ek_batch *all,
                                     ek_bucket *bucket, ekiln_psd_report *method)
{
    method->precision = EKILN_PRECISION_EXACT;
    method->attempts = 1;
    if (ek_plan_type(plan) == kg_widest(plan->stream.profile))
        return EKILN_OK;
    const ek_batch rest = unsettled(plan, all);
    if (rest.count == 0 || !ek_jacobi_serves(plan, bucket, KG_F64))
        return plan->stream.status;
    method->attempts++;
    pace(plan, run, all, "exact");
    ek_jacobi_batch(plan, run, rest, KG_F64);
    return read_verdicts(plan, all->first, all->count);
}

/* A first filter in narrower arithmetic than the exact solver's is always worth trying. */
static bool exact_is_better(ekiln_psd *plan, const ek_request *run, ek_bucket *bucket, size_t count,
                            unsigned effort)
{
    if (plan->stream.is_dry || plan->options.engine != EKILN_ENGINE_AUTO)
        return false;
    const double filter = ek_filter_batch_seconds(plan, run, bucket, count, effort);
    const double share = effort == 0 || plan->options.warm_start ? FILTER_SHARE : RETRY_SHARE;
    return (effort > 0 || bucket->efforts->design.precision == EKILN_PRECISION_DOUBLE) &&
           filter > share * ek_exact_batch_seconds(plan, bucket, count);
}

static ekiln_status finish_by_copies(ekiln_psd *plan, const ek_request *run, const ek_batch *all,
                                     ek_bucket *bucket, ekiln_psd_report *method)
{
    ek_batch rest = *all;
    const unsigned usual = bucket->warm_effort, filters = ek_filter_efforts(plan);
    const bool has_exact = ek_exact_takes(plan, bucket);
    const bool starts_cold = usual && (plan->stream.is_dry || ek_backoff_is_due(&bucket->backoff));
    bool is_exact = false;
    for (unsigned effort = starts_cold ? 0 : usual;
         effort < filters + has_exact && rest.count > 0 && !is_exact; effort++) {
        if (plan->options.warm_start && rest.count > all->count / 2 && !plan->stream.is_dry)
            bucket->warm_effort = effort;
        is_exact = has_exact &&
                   (effort == filters || exact_is_better(plan, run, bucket, rest.count, effort));
        plan->stream.item = all->first;
        EK_TRY(ek_stream_step(&plan->stream, is_exact ? "exact" : "filter", 0));
        if (is_exact)
            ek_exact_batch(plan, run, bucket, &rest, method);
        else
            ek_filter_batch(plan, run, bucket, &rest, effort, method);
        EK_TRY(read_verdicts(plan, all->first, all->count));
        rest = unsettled(plan, all);
    }
    if (bucket->warm_effort < usual)
        bucket->backoff = (ek_backoff){0};
    return EKILN_OK;
}

static ekiln_status read_details(ekiln_psd *plan, const ek_request *run, size_t slot,
                                 ekiln_psd_report *report)
{
    const kg_type type = ek_plan_type(plan);
    const float verdict = plan->host_verdicts[slot];

    double details[KG_DETAILS];
    EK_TRY(ek_read_reals_at(&plan->stream, plan->details.memory, type, slot * KG_DETAILS,
                            KG_DETAILS, details));
    if (verdict == KG_OVERFLOWS)
        return ek_refuse_overflow(plan, slot);
    if (verdict == KG_HAS_NAN)
        return ek_refuse_entry(plan, slot, (size_t)details[plan->items.upper],
                               (size_t)details[!plan->items.upper]);
    const int exponent = -(int)details[KG_DETAIL_EXPONENT] -
                         (run->narrowed ? (int)plan->host_narrowing[slot][0] : 0);
    report->met = verdict <= 1;
    report->estimated_error = ldexp(details[KG_DETAIL_ERROR], exponent);
    report->error_bound = ldexp(details[KG_DETAIL_BOUND], exponent);
    report->spectrum_low = ldexp(details[KG_DETAIL_LOW], exponent);
    report->spectrum_high = ldexp(details[KG_DETAIL_HIGH], exponent);
    if (plan->eigenvalues.memory && report->precision == EKILN_PRECISION_EXACT) {
        double values[EK_SMALL_ORDER];
        EK_TRY(ek_read_reals(&plan->stream, plan->eigenvalues.memory, type, plan->items.order,
                             values));
        for (size_t i = 0; i < plan->items.order; i++)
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
    /* This is a good part of a call on small items, so the usual verdict takes one test. */
    memset(plan->statuses, 0, run->launch.batch * sizeof *plan->statuses);
    run->first_unsettled = count;
    for (size_t slot = 0; slot < count; slot++) {
        const float verdict = verdicts[slot];
        if (verdict >= 0 && verdict <= 1 && verdict <= highest)
            continue;
        plan->statuses[ek_index_of(&plan->items, slot)] = verdict < 0   ? EKILN_NOT_FINITE
                                                          : verdict > 1 ? EKILN_MISSED
                                                                        : EKILN_OK;
        if (verdict > highest) {
            highest = verdict;
            notable[0] = slot;
        } else if (verdict == KG_TRY_HARDER) {
            run->first_unsettled = kg_least(slot, run->first_unsettled);
        } else if (verdict < 0 && notable[1] == count) {
            notable[1] = slot;
        }
    }
    for (size_t i = 0; i < 2; i++) {
        if (notable[i] == count)
            continue;
        const ek_bucket *bucket = ek_bucket_of(&plan->items, notable[i]);
        ekiln_psd_report report = methods[bucket - plan->items.buckets];
        report.products = 0;
        ek_request_record(plan, run, notable[i], read_details(plan, run, notable[i], &report),
                          &report);
    }
}

/* Returns how many slots Jacobi's launches span. A bucket whose program fails takes another route.
 */
static size_t start_jacobi(ekiln_psd *plan, const ek_request *run, const ek_batch *batches)
{
    ek_items *items = &plan->items;
    size_t span = 0;
    for (size_t i = 0; i < items->bucket_count; i++) {
        ek_bucket *bucket = &items->buckets[i];
        if (bucket->route == EK_BY_JACOBI && !ek_jacobi_serves(plan, bucket, ek_plan_type(plan)))
            bucket->route = ek_route_without_jacobi(plan->stream.profile, &plan->options,
                                                    bucket->order, items->count > 1);
        if (bucket->route != EK_BY_JACOBI)
            continue;
        pace(plan, run, &batches[i], "exact");
        ek_jacobi_batch(plan, run, batches[i], ek_plan_type(plan));
        span = bucket->first + batches[i].count;
    }
    return span;
}

ekiln_status ek_project_batched(ekiln_psd *plan, ek_request *run)
{
    ek_stream *stream = &plan->stream;
    ek_items *items = &plan->items;
    const size_t count = kg_least(items->batched, run->launch.batch);
    const double start = ek_stream_now_ms(stream);
    for (size_t slot = 0; slot < count; slot++)
        plan->host_verdicts[slot] = KG_TRY_HARDER;
    if (count == 0)
        return EKILN_OK;
    ek_reserve(stream, &plan->verdicts, items->batched * sizeof(float));
    ek_reserve(stream, &plan->details, detail_bytes(plan, items->batched * KG_DETAILS));
    if (items->cones && !plan->table_is_current) {
        const size_t bytes = items->batched * sizeof(kg_item);
        ek_reserve_filled(stream, &plan->table, bytes, items->cones);
        plan->table_is_current = stream->status == EKILN_OK;
    }
    stream->launch = &run->launch;
    stream->item = 0;
    EK_TRY(ek_stream_step(stream, "exact", 0));
    /* A cancelled run also reads the verdicts of items that no launch has reached. */
    if (run->launch.progress)
        ek_write(stream, plan->verdicts.memory, count * sizeof(float), plan->host_verdicts);

    ek_batch batches[EK_MAX_BUCKETS] = {0};
    for (size_t i = 0; i < items->bucket_count; i++)
        batches[i] =
            (ek_batch){items->buckets[i].order, plan->table.memory, items->buckets[i].first,
                       items->cones ? items->buckets[i].count : count};
    ekiln_status status = read_verdicts(plan, 0, start_jacobi(plan, run, batches));
    ekiln_psd_report methods[EK_MAX_BUCKETS];
    for (size_t i = 0; i < items->bucket_count; i++) {
        ek_bucket *bucket = &items->buckets[i];
        methods[i] = (ekiln_psd_report)EKILN_PSD_REPORT_INIT;
        for (size_t k = 0; bucket->route != EK_BY_JACOBI && k < batches[i].count; k++)
            plan->host_verdicts[bucket->first + k] = KG_TRY_HARDER;
        if (status == EKILN_OK && bucket->route != EK_SINGLY)
            status = (bucket->route == EK_BY_JACOBI ? finish_by_jacobi : finish_by_copies)(
                plan, run, &batches[i], bucket, &methods[i]);
        run->report.products += methods[i].products;
        run->attempts[i] = methods[i].attempts;
    }
    record(plan, run, count, methods);
    run->report.filter_ms += ek_stream_now_ms(stream) - start;
    return status;
}
