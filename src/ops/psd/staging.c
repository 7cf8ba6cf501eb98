#include "src/ops/psd/staging.h"

#include "src/ops/psd/problem.h"
#include "src/runtime/transfer.h"

#include <math.h>
#include <stdlib.h>

/* The items that travel, which are one tall matrix on the device, or one long line of cones. */
typedef struct load {
    size_t first, end;
    ek_shape shape;
} load;

static load load_of(const ekiln_psd *plan, const ek_request *run, size_t batch, size_t slot)
{
    const ek_items *items = &plan->items;
    const size_t count = ek_stages_all(plan, run) ? batch : 1;
    const size_t bytes = kg_bytes(ek_type_on(plan->stream.profile, plan->options.dtype));
    const size_t n = ek_given_order(items);
    return (load){slot, slot + count,
                  items->cones ? (ek_shape){1, items->length, 1, bytes}
                               : (ek_shape){count * n, n, 1, bytes}};
}

static size_t bytes_of(const load *all)
{
    return ek_saturated(ek_saturated(all->shape.lines, all->shape.length, 0),
                        all->shape.element_bytes, 0);
}

static ek_transfer transfer_of(const ekiln_psd *plan, const ek_request *run, const load *all,
                               const void *host, size_t leading)
{
    const ek_items *items = &plan->items;
    const size_t n = ek_given_order(items), bytes = all->shape.element_bytes;
    if (items->cones)
        return (ek_transfer){&run->a, all->shape, (void *)host, leading};
    return (ek_transfer){&run->a,
                         {n, n, all->end - all->first, bytes},
                         (char *)host + all->first * n * leading * bytes,
                         leading,
                         items->upper ? EK_FROM_DIAGONAL : EK_TO_DIAGONAL};
}

/* Reals `begin` to `end - 1`, counted from `host` in the caller's array and from `device` in ours.
 * A matrix's whole line has `length`. */
typedef struct line {
    size_t host, device, begin, end, length;
    size_t diagonal, unread; /* the places of the diagonal's two parts, or SIZE_MAX */
} line;

static line line_of(const ek_items *items, const load *all, size_t slot, size_t i, size_t leading)
{
    const kg_item m = ek_item_at(items, slot);
    const size_t parts = ek_item_parts(items), n = m.order / parts;
    if (items->cones && items->is_complex)
        return (line){m.offset + i * n, m.offset + i * n, 0, n, n, SIZE_MAX, SIZE_MAX};
    const size_t packed = m.offset + (items->upper ? i * n - i * (i + 1) / 2 : i * (i + 1) / 2);
    return (line){items->cones ? packed : parts * (slot * n + i) * leading,
                  items->cones ? packed : parts * ((slot - all->first) * n + i) * n,
                  items->upper ? parts * i : 0,
                  parts * (items->upper ? n : i + 1),
                  parts * n,
                  parts * i,
                  items->is_complex ? 2 * i + 1 : SIZE_MAX};
}

static void narrow(ekiln_psd *plan, const ek_request *run, const load *all, size_t slot, float *out)
{
    const ek_items *items = &plan->items;
    const size_t order = ek_given_order_at(items, slot), parts = ek_item_parts(items);
    const double *a = run->host_a;
    double largest = fabs(run->tolerance.min_eigenvalue);
    for (size_t i = 0; i < order; i++) {
        const line l = line_of(items, all, slot, i, run->a_leading);
        for (size_t j = l.begin; j < l.end; j++)
            if (isfinite(a[l.host + j]) && j != l.unread)
                largest = fmax(largest, fabs(a[l.host + j]));
    }
    const int exponent = largest > 0 ? -ilogb(largest) : 0;
    double squares = 0;
    for (size_t i = 0; i < order; i++) {
        const line l = line_of(items, all, slot, i, run->a_leading);
        for (size_t j = l.begin; j < l.end; j++) {
            const double scaled = j == l.unread ? 0 : ldexp(a[l.host + j], exponent);
            out[l.device + j] = (float)scaled;
            squares +=
                (j == l.diagonal || items->cones ? 1 : 2) * pow(scaled - out[l.device + j], 2);
        }
    }
    /* A real form has each number twice. */
    plan->host_narrowing[slot][0] = (float)exponent;
    plan->host_narrowing[slot][1] =
        (float)(sqrt((double)parts * squares) + ldexp((double)(parts * order), exponent - 1074));
}

ekiln_status ek_stage_in(ekiln_psd *plan, ek_request *run, size_t slot)
{
    ek_stream *stream = &plan->stream;
    const load most = load_of(plan, run, plan->items.count, 0);
    const load all = load_of(plan, run, run->launch.batch, slot);
    const size_t n = ek_given_order(&plan->items);
    run->a = run->result = (ekiln_view){
        sizeof run->a, ek_reserve(stream, &plan->staging, bytes_of(&most)), 0, all.shape.length,
        plan->items.cones          ? 1
        : ek_stages_all(plan, run) ? n * n
                                   : 0};
    if (stream->status != EKILN_OK || bytes_of(&all) == 0)
        return stream->status;
    if (!run->narrowed) {
        const ek_transfer transfer = transfer_of(plan, run, &all, run->host_a, run->a_leading);
        ek_upload(stream, &transfer);
        return stream->status;
    }
    float *narrowed = calloc(all.shape.lines * all.shape.length, all.shape.element_bytes);
    if (!narrowed)
        return EK_FAIL_HOST_MEMORY();
    for (size_t i = all.first; i < all.end; i++)
        narrow(plan, run, &all, i, narrowed);
    ek_write(stream, run->a.buffer, bytes_of(&all), narrowed);
    free(narrowed);
    const size_t bytes = plan->items.batched * sizeof *plan->host_narrowing;
    if (bytes > 0)
        ek_reserve_filled(stream, &plan->narrowing, bytes, plan->host_narrowing);
    return stream->status;
}

static void copy_out(const ekiln_psd *plan, const ek_request *run, const load *all, size_t slot,
                     const void *copy)
{
    const ek_items *items = &plan->items;
    const size_t order = ek_given_order_at(items, slot);
    for (size_t i = 0; i < order; i++) {
        const line l = line_of(items, all, slot, i, run->result_leading);
        for (size_t j = items->cones ? l.begin : 0; j < (items->cones ? l.end : l.length); j++)
            if (kg_real_type((kg_type)plan->options.dtype) == KG_F32)
                ((float *)run->host_result)[l.host + j] = ((const float *)copy)[l.device + j];
            else
                ((double *)run->host_result)[l.host + j] =
                    run->narrowed ? ldexp(((const float *)copy)[l.device + j],
                                          -(int)plan->host_narrowing[slot][0])
                                  : ((const double *)copy)[l.device + j];
    }
}

/* A narrowed result can overflow when it is scaled back. */
static bool overflows(const ekiln_psd *plan, const load *all, size_t slot, const float *copy)
{
    const ek_items *items = &plan->items;
    const size_t order = ek_given_order_at(items, slot);
    for (size_t i = 0; i < order; i++) {
        const line l = line_of(items, all, slot, i, 0);
        for (size_t j = l.begin; j < l.end; j++)
            if (isinf(ldexp(copy[l.device + j], -(int)plan->host_narrowing[slot][0])))
                return true;
    }
    return false;
}

static ekiln_status bring_back(ekiln_psd *plan, ek_request *run, load all)
{
    ek_stream *stream = &plan->stream;
    size_t written = 0;
    for (size_t i = all.first; i < all.end; i++)
        written += ek_wrote_result(plan->statuses[i]);
    if (written == 0 || bytes_of(&all) == 0)
        return stream->status;
    if (!run->narrowed && written == all.end - all.first) {
        ek_transfer transfer = transfer_of(plan, run, &all, run->host_result, run->result_leading);
        /* The host would mirror a triangle without conjugating it. */
        transfer.part = plan->items.is_complex ? EK_WHOLE_LINES : transfer.part;
        ek_download(stream, &transfer);
        return stream->status;
    }
    void *copy = calloc(all.shape.lines * all.shape.length, all.shape.element_bytes);
    if (!copy)
        return EK_FAIL_HOST_MEMORY();
    ek_read(stream, run->result.buffer, bytes_of(&all), copy);
    for (size_t i = all.first; i < all.end && stream->status == EKILN_OK; i++) {
        if (!ek_wrote_result(plan->statuses[ek_index_of(&plan->items, i)]))
            continue;
        if (run->narrowed && overflows(plan, &all, i, copy))
            ek_request_record(plan, run, i, ek_refuse_overflow(plan, i), NULL);
        else
            copy_out(plan, run, &all, i, copy);
    }
    free(copy);
    return stream->status;
}

ekiln_status ek_stage_out(ekiln_psd *plan, ek_request *run, size_t slot)
{
    const load all = load_of(plan, run, run->launch.batch, slot);
    const ekiln_status status = bring_back(plan, run, all);
    for (size_t i = all.first; i < all.end && status != EKILN_OK; i++)
        plan->statuses[i] = status;
    return status;
}
