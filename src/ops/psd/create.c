/* A plan's life: its options, its host memory and its end. */
#include "src/base/sized.h"
#include "src/ops/psd/exact.h"
#include "src/ops/psd/warm.h"
#include "src/ops/record.h"
#include "src/runtime/arguments.h"

#include <stdlib.h>

static ekiln_status check_options(const ekiln_psd_options *options)
{
    EK_TRY(ek_check_dtype(options->dtype, EKILN_F64));
    EK_TRY(ek_check_flags(options->flags));
    EK_TRY(ek_check_range("layout", options->layout, EKILN_ROW_MAJOR, EKILN_COLUMN_MAJOR));
    EK_TRY(ek_check_range("triangle", options->triangle, EKILN_LOWER, EKILN_UPPER));
    EK_TRY(ek_check_range("precision", options->precision, EKILN_PRECISION_AUTO,
                          EKILN_PRECISION_EXACT));
    EK_TRY(ek_check_range("engine", options->engine, EKILN_ENGINE_AUTO, EKILN_ENGINE_MATRIX_UNITS));
    EK_TRY(ek_check_range("sketch_probes", options->sketch_probes, 1, EK_MAX_PROBES));
    EK_TRY(ek_check_range("sketch_steps", options->sketch_steps, 2, EK_MAX_STEPS));
    return EKILN_OK;
}

static ekiln_status check_engine(const ekiln_psd *plan)
{
    const ekiln_psd_options *options = &plan->options;
    const ekiln_context *context = plan->stream.context;
    if (options->precision == EKILN_PRECISION_DOUBLE && !context->device.info.has_f64)
        return EK_FAIL(EKILN_UNSUPPORTED, "the double rung needs f64, which %s lacks",
                       context->device.info.name);
    if (options->engine == EKILN_ENGINE_CLBLAST && context->require_cached)
        return EK_FAIL(EKILN_UNSUPPORTED, "the clblast engine compiles for itself, so it cannot be "
                                          "prebuilt or used with require_cached");
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++)
        if (ek_plan_method(plan, storage) != EK_METHODS ||
            options->precision == EKILN_PRECISION_EXACT)
            return EKILN_OK;
    return EK_FAIL(EKILN_UNSUPPORTED,
                   "the %s engine is not available for precision %s at order %zu on %s",
                   ekiln_engine_name(options->engine), ekiln_precision_name(options->precision),
                   plan->order, context->device.info.name);
}

static size_t warm_count(const ekiln_psd *plan)
{
    return plan->options.warm_start ? plan->members.count - plan->members.together : 0;
}

static ekiln_status equip(ekiln_psd *plan, const ekiln_cones *cones)
{
    const ekiln_psd_options *options = &plan->options;
    const ek_members *members = &plan->members;
    EK_TRY(ek_members_sort(&plan->members, plan->stream.profile, options, cones));
    plan->multiplier = (ek_multiplier){.stream = &plan->stream,
                                       .resident_groups = plan->stream.profile->compute_units};
    ek_plan_focus(plan, members->order);
    plan->statuses = calloc(members->count + 1, sizeof *plan->statuses);
    plan->host_narrowing = calloc(members->count + 1, sizeof *plan->host_narrowing);
    plan->host_verdicts = calloc(members->together + 1, sizeof *plan->host_verdicts);
    plan->host_retries = calloc(members->together + 1, sizeof *plan->host_retries);
    plan->warm = warm_count(plan) ? calloc(warm_count(plan), sizeof *plan->warm) : NULL;
    if (!plan->statuses || !plan->host_narrowing || !plan->host_verdicts || !plan->host_retries ||
        (warm_count(plan) && !plan->warm))
        return EK_FAIL_HOST_MEMORY();
    /* A radius 5% too high is harmless, and one 0.03% too low can diverge. */
    plan->radius_margin = 1.02;
    plan->host_numbers = malloc(ek_plan_most_numbers(plan) * sizeof *plan->host_numbers);
    const size_t nodes = (size_t)options->sketch_probes * options->sketch_steps;
    plan->lanczos = malloc(2 * nodes * sizeof *plan->lanczos);
    plan->spectrum.nodes = malloc(nodes * sizeof *plan->spectrum.nodes);
    return plan->host_numbers && plan->lanczos && plan->spectrum.nodes ? check_engine(plan)
                                                                       : EK_FAIL_HOST_MEMORY();
}

/* A job names each order of a list of cones once, and its batch counts the cones. */
static ekiln_status record(ekiln_psd *plan)
{
    const ek_members *members = &plan->members;
    ek_job job = {EK_JOB_PSD, {.psd = plan->options}, .cones = members->cones};
    job.options.psd.batch = members->count;
    job.options.psd.order = members->order;
    kg_source orders = {0};
    for (size_t slot = 0; job.cones && slot < members->count; slot++)
        if (slot == 0 || members->cones[slot].order != members->cones[slot - 1].order)
            kg_print(&orders, "%s%u", slot ? "," : "", (unsigned)members->cones[slot].order);
    job.sizes[0] = orders.text;
    const ekiln_status status =
        orders.failed ? EK_FAIL_HOST_MEMORY() : ek_record_job(&plan->stream, &job);
    kg_source_free(&orders);
    return status;
}

static ekiln_status create(ekiln_context *context, const ekiln_psd_options *options,
                           const ekiln_cones *cones, ekiln_psd **plan)
{
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_check_present(options, "options"));
    ekiln_psd_options chosen = EKILN_PSD_OPTIONS_INIT;
    EK_TRY(ek_sized_read(&chosen, options, "options"));
    EK_TRY(check_options(&chosen));

    ekiln_psd *made = calloc(1, sizeof *made);
    if (!made)
        return EK_FAIL_HOST_MEMORY();
    made->options = chosen;
    ekiln_status status = ek_stream_create(&made->stream, context, chosen.memory_limit);
    if (status != EKILN_OK) {
        free(made);
        return status;
    }
    status = equip(made, cones);
    if (status == EKILN_OK)
        status = record(made);
    if (status == EKILN_OK)
        *plan = made;
    else
        ekiln_psd_destroy(made);
    return status;
}

ekiln_status ekiln_psd_create(ekiln_context *context, const ekiln_psd_options *options,
                              ekiln_psd **plan)
{
    EK_TRY(ek_check_present(plan, "plan"));
    *plan = NULL;
    return create(context, options, NULL, plan);
}

ekiln_status ekiln_psd_create_cones(ekiln_context *context, const ekiln_psd_options *options,
                                    const ekiln_cones *cones, ekiln_psd **plan)
{
    ekiln_cones list = EKILN_CONES_INIT;
    EK_TRY(ek_check_present(plan, "plan"));
    *plan = NULL;
    EK_TRY(ek_check_present(cones, "cones"));
    EK_TRY(ek_sized_read(&list, cones, "cones"));
    return create(context, options, &list, plan);
}

void ekiln_psd_reset(ekiln_psd *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < warm_count(plan); i++) {
        plan->warm[i].vectors.count = plan->warm[i].depth = 0;
        plan->warm[i].backoff = (ek_backoff){0};
    }
    for (size_t i = 0; i < plan->members.class_count; i++) {
        plan->members.classes[i].warm_effort = 0;
        plan->members.classes[i].backoff = (ek_backoff){0};
    }
}

void ekiln_psd_destroy(ekiln_psd *plan)
{
    if (!plan)
        return;
    ek_stream_destroy(&plan->stream);
    ek_exact_free(plan);
    ek_members_free(&plan->members);
    free(plan->statuses);
    free(plan->host_narrowing);
    free(plan->host_verdicts);
    free(plan->host_retries);
    free(plan->warm);
    free(plan->host_numbers);
    free(plan->lanczos);
    free(plan->spectrum.nodes);
    free(plan);
}
