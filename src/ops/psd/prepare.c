/* Compiling and allocating ahead of time, by rehearsing every step that a run may take, and
 * saying beforehand how much that takes. */
#include "src/blas/engine.h"
#include "src/ops/psd/batched_filter.h"
#include "src/ops/psd/batched_jacobi.h"
#include "src/ops/psd/check.h"
#include "src/ops/psd/exact.h"
#include "src/ops/psd/project.h"
#include "src/ops/psd/shortcut.h"
#include "src/ops/psd/single.h"
#include "src/ops/psd/sketch.h"
#include "src/ops/psd/warm.h"
#include "src/runtime/arguments.h"

static ekiln_status rehearse_rung(ekiln_psd *plan, const ek_problem *problem,
                                  const ek_deflation *deflation, kg_storage storage)
{
    ek_stream *stream = &plan->stream;
    const ek_design design = {storage, .radius = 1, .depth = 1, .stages = {{.linear = 1}},
                              .shortcut = {ek_has_shortcuts(storage, (double)plan->order), 1}};
    ek_filtered filtered = {.matrix = ek_plan_packed(plan, storage, 1)};
    ek_pack(stream, &problem->b, &deflation->term, &filtered.matrix);
    EK_TRY(ek_filter(plan, problem, &design, &filtered));

    const bool deflated = deflation->term.v.count > 0;
    const bool needs_f64 = (deflated || storage == KG_DOUBLE) && stream->profile->has_f64;
    const bool may_use_f64 = (deflated || storage != KG_HALF) && stream->profile->has_f64;
    for (int f64 = needs_f64; f64 <= may_use_f64; f64++)
        EK_TRY(ek_run_check(plan, problem, &(ek_check){deflation, &design, &filtered, 0, f64},
                            &(ek_findings){0}));
    ek_unpack(stream, &problem->b,
              &(ek_blend){.matrix = filtered.magnitude, .low_rank = deflation->term},
              &problem->result);
    return stream->status;
}

static ekiln_status rehearse_rungs(ekiln_psd *plan, const ek_problem *problem,
                                   const ek_deflation *deflation, ekiln_precision highest)
{
    const ek_packed halves = ek_plan_packed(plan, KG_HALF, 1);
    ek_pack(&plan->stream, &problem->b, &deflation->term, &halves);
    EK_TRY(ek_sketch(plan, &halves, 0));
    bool any = false;
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++) {
        if (ek_plan_method(plan, storage) == EK_METHODS)
            continue;
        if (any && (highest == EKILN_PRECISION_AUTO ? !ek_plan_affords(plan, storage, 0)
                                                    : ek_precision_of(storage) > highest))
            break;
        ek_method_proven(&plan->stream, plan->options.engine, plan->options.order, storage);
        if (ek_plan_method(plan, storage) != EK_METHODS) {
            EK_TRY(rehearse_rung(plan, problem, deflation, storage));
            any = true;
        }
    }
    return plan->stream.status;
}

static bool takes_exact(const ekiln_psd *plan, ekiln_precision highest)
{
    return ek_plan_starts_exact(plan) ||
           (ek_exact_is_open(plan) &&
            (highest == EKILN_PRECISION_AUTO || highest == EKILN_PRECISION_EXACT));
}

/* Of the cones from this slot down, the first that is of another order and may reach the pipeline,
 * or 0. */
static size_t next_order(const ekiln_psd *plan, size_t *slot, size_t order)
{
    while (plan->members.cones && *slot > 0) {
        const size_t own = plan->members.cones[--*slot].order;
        if (own != order && own > 0 && !ek_jacobi_settles(plan, ek_class_of(&plan->members, *slot)))
            return own;
    }
    return 0;
}

static ekiln_status rehearse_alone(ekiln_psd *plan, ekiln_precision highest)
{
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    const ek_problem problem = {.b = ek_plan_operand(plan), .launch = &launch, .norm = 1};
    if (plan->members.cones)
        ek_repack(plan, &problem.result, 0, false);
    EK_TRY(ek_scan(plan, &problem.b));
    /* For a matrix of zeros. */
    ek_unpack(&plan->stream, &problem.b, &(ek_blend){0}, &problem.result);
    if (takes_exact(plan, highest))
        EK_TRY(ek_project_exactly(plan, &problem, &(ekiln_psd_report){0}));
    if (ek_plan_starts_exact(plan))
        return plan->stream.status;
    EK_TRY(rehearse_rungs(plan, &problem, &(ek_deflation){0}, highest));
    if (ek_plan_deflates(plan)) {
        ek_eigenpairs pairs;
        EK_TRY(ek_lobpcg(plan, &problem, &(ek_outliers){.block = 1}, 0, &pairs));
        const ek_deflation one = {
            .term = {ek_slice(pairs.spare, 0, 1), ek_slice(pairs.vectors, 0, 1)}};
        EK_TRY(rehearse_rungs(plan, &problem, &one, highest));
    }
    return plan->stream.status;
}

static bool needs_pipeline(const ekiln_psd *plan)
{
    const ek_members *members = &plan->members;
    if (members->count == 0 || members->order == 0)
        return false;
    for (size_t i = 0; i < members->class_count; i++)
        if (!ek_jacobi_settles(plan, &members->classes[i]))
            return true;
    return members->class_count == 0 ||
           members->classes[members->class_count - 1].order < members->order;
}

static size_t warm_bytes(const ekiln_psd *plan, size_t slot)
{
    const size_t order = ek_member_at(&plan->members, slot).order;
    return plan->options.deflation && order > EK_SMALL_ORDER
               ? ek_vectors_bytes(order, plan->stream.profile->has_f64, EK_MAX_BLOCK)
               : 0;
}

static uint64_t pipeline_bytes(const ekiln_psd *plan, ekiln_precision highest)
{
    const size_t matrix = plan->order * plan->order * ek_real_bytes(ek_plan_holds_f64(plan));
    const size_t shared = ek_filter_matrix_bytes(plan);
    kg_storage top = KG_STORAGES;
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++)
        if (ek_plan_method(plan, storage) != EK_METHODS &&
            (top == KG_STORAGES || highest == EKILN_PRECISION_AUTO ||
             ek_precision_of(storage) <= highest))
            top = storage;
    top = takes_exact(plan, highest) ? ek_plan_widest(plan) : top;
    const size_t own = kg_storage_bytes(top, kg_padded(plan->order));
    uint64_t bytes =
        ek_plan_filter_bytes(plan, top) + (shared > own ? EK_PSD_MATRICES * (shared - own) : 0);
    for (size_t slot = plan->members.count, order = plan->order;
         order > 0 && takes_exact(plan, highest); order = next_order(plan, &slot, order))
        bytes += ek_exact_bytes(plan, order);
    for (size_t slot = plan->members.together; plan->warm && slot < plan->members.count; slot++)
        bytes += warm_bytes(plan, slot);
    return bytes + ek_filter_other_bytes(plan) + (plan->members.cones ? matrix : 0);
}

ekiln_status ekiln_psd_workspace(const ekiln_psd *plan, ekiln_precision highest, uint64_t *bytes)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_check_present(bytes, "bytes"));
    EK_TRY(ek_check_range("highest", highest, EKILN_PRECISION_AUTO, EKILN_PRECISION_EXACT));
    *bytes = ek_together_bytes(plan) + (needs_pipeline(plan) ? pipeline_bytes(plan, highest) : 0);
    return EKILN_OK;
}

static ekiln_status rehearse(ekiln_psd *plan, ek_request *run, ekiln_precision highest)
{
    const ek_members *members = &plan->members;
    EK_TRY(ek_project_together(plan, run));
    if (!needs_pipeline(plan))
        return EKILN_OK;
    for (size_t slot = members->together; plan->warm && slot < members->count; slot++)
        ek_reserve(&plan->stream, &plan->warm[slot - members->together].buffer,
                   warm_bytes(plan, slot));
    /* The largest order comes first, so that the workspace grows only once. */
    ekiln_status status = EKILN_OK;
    for (size_t slot = members->count, order = members->order; order > 0 && status == EKILN_OK;
         order = next_order(plan, &slot, order)) {
        ek_plan_focus(plan, order);
        status = rehearse_alone(plan, highest);
    }
    ek_plan_focus(plan, members->order);
    return status;
}

ekiln_status ekiln_psd_prepare(ekiln_psd *plan, ekiln_precision highest)
{
    ek_request run = {.tolerance = EKILN_PSD_TOLERANCE_INIT};
    uint64_t bytes = 0;
    EK_TRY(ekiln_psd_workspace(plan, highest, &bytes));
    run.tolerance.rtol = ek_plan_default_rtol(plan);
    EK_TRY(ek_launch_read(NULL, plan->members.count, &run.launch));
    EK_TRY(ek_stream_begin(&plan->stream, &run.launch));
    plan->stream.rehearsing = true;
    ekiln_status status = rehearse(plan, &run, highest);
    while (ek_stream_refit(&plan->stream, status))
        status = rehearse(plan, &run, highest);
    plan->stream.rehearsing = false;
    return ek_stream_end(&plan->stream, &run.launch, status);
}
