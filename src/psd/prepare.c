/* Compiling and allocating ahead of time, by rehearsing every step that a run may take. */
#include "src/product/engine.h"
#include "src/psd/check.h"
#include "src/psd/exact.h"
#include "src/psd/project.h"
#include "src/psd/sketch.h"

static ekiln_status rehearse_rung(ekiln_psd *plan, const ek_problem *problem,
                                  const ek_deflation *deflation, kg_storage storage)
{
    ek_stream *stream = &plan->stream;
    const ek_design design = {storage, .radius = 1, .depth = 1, .stages = {{.linear = 1}}};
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
        if (any && (highest == EKILN_PRECISION_AUTO ? !ek_plan_affords(plan, storage)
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

static ekiln_status rehearse(ekiln_psd *plan, ekiln_precision highest)
{
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    const ek_problem problem = {.b = ek_plan_operand(plan), .launch = &launch};
    if (ek_plan_starts_exact(plan)) {
        ek_exact_copy(plan, &problem.b);
        return plan->stream.status;
    }
    EK_TRY(ek_scan(plan, &problem.b));
    /* For a matrix of zeros. */
    ek_unpack(&plan->stream, &problem.b, &(ek_blend){0}, &problem.result);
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

ekiln_status ekiln_psd_prepare(ekiln_psd *plan, ekiln_precision highest)
{
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    uint64_t bytes = 0;
    EK_TRY(ekiln_psd_workspace(plan, highest, &bytes));
    if (plan->options.order == 0)
        return EKILN_OK;
    EK_TRY(ek_stream_begin(&plan->stream, &launch));
    plan->stream.rehearsing = true;
    const ekiln_status status = rehearse(plan, highest);
    plan->stream.rehearsing = false;
    return ek_stream_end(&plan->stream, &launch, status);
}
