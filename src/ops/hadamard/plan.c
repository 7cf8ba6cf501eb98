#include "src/ops/hadamard/plan.h"

#include "kernelgen/hadamard/factor.h"
#include "src/base/sized.h"
#include "src/ops/hadamard/factor.h"
#include "src/ops/record.h"
#include "src/runtime/arguments.h"

#include <stdlib.h>

static kg_element element_of(const ekiln_hadamard *plan)
{
    static const kg_element elements[] = {
        [EKILN_F32] = KG_F32, [EKILN_F64] = KG_F64, [EKILN_F16] = KG_F16, [EKILN_BF16] = KG_BF16};
    const bool narrowed = plan->options.dtype == EKILN_F64 && !plan->stream.profile->has_f64;
    return narrowed ? KG_F32 : elements[plan->options.dtype];
}

void ek_hadamard_schedule(ekiln_hadamard *plan, bool allow_matrix_units)
{
    const ekiln_hadamard_options *options = &plan->options;
    const kg_hadamard_job job = {
        .length = (unsigned)(options->length ? options->length : options->table_order),
        .element = element_of(plan),
        .factor_order = (unsigned)options->table_order,
        .factor = plan->factor,
        .allow_matrix_units = allow_matrix_units,
    };
    kg_schedule_hadamard(plan->stream.profile, &job, &plan->schedule);
    /* Only the product with the factor has loops that grow. */
    ek_stream_expect_loops(&plan->stream, 64.0 * job.factor_order * job.factor_order);
}

ekiln_engine ek_hadamard_engine(const ekiln_hadamard *plan)
{
    const kg_step_kind kind = kg_factor_step(ek_hadamard_last_pass(plan))->kind;
    return kind == KG_STEP_MATRIX_UNITS ? EKILN_ENGINE_MATRIX_UNITS
           : kind == KG_STEP_TABLE      ? EKILN_ENGINE_TILED
                                        : EKILN_ENGINE_AUTO;
}

static ekiln_status check_options(ekiln_hadamard_options *options)
{
    EK_TRY(ek_check_dtype(options->dtype, EKILN_BF16));
    EK_TRY(ek_check_flags(options->flags));
    EK_TRY(ek_check_range("engine", options->engine, EKILN_ENGINE_AUTO, EKILN_ENGINE_MATRIX_UNITS));
    if (options->table || options->table_order)
        return ek_check_factor(options->table, options->table_order, options->length);
    return ekiln_hadamard_factor(options->length, &options->table_order, NULL);
}

static ekiln_status copy_factor(ekiln_hadamard *plan)
{
    ekiln_hadamard_options *options = &plan->options;
    size_t order = options->table_order;
    int8_t *factor = plan->factor = malloc(order * order);
    if (!factor)
        return EK_FAIL_HOST_MEMORY();
    if (!options->table)
        EK_TRY(ekiln_hadamard_factor(options->length, &order, factor));
    const int8_t *from = options->table ? options->table : factor;
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j <= i; j++) {
            const int8_t pair[] = {from[i * order + j], from[j * order + i]};
            factor[i * order + j] = pair[options->transpose];
            factor[j * order + i] = pair[!options->transpose];
        }
    options->table = factor;
    return EKILN_OK;
}

static ekiln_status record(ekiln_hadamard *plan, const int8_t *own_table)
{
    const size_t count = own_table ? plan->options.table_order * plan->options.table_order : 0;
    char *signs = calloc(count + 1, 1);
    if (!signs)
        return EK_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < count; i++)
        signs[i] = own_table[i] > 0 ? '+' : '-';
    const ekiln_status status = ek_record_job(
        &plan->stream,
        &(ek_job){EK_JOB_HADAMARD, {.hadamard = plan->options}, .table = count ? signs : NULL});
    free(signs);
    return status;
}

static ekiln_status equip(ekiln_hadamard *plan)
{
    const ekiln_engine wanted = plan->options.engine;
    const int8_t *own_table = plan->options.table;
    EK_TRY(copy_factor(plan));
    ek_hadamard_schedule(plan, wanted != EKILN_ENGINE_TILED);
    if (wanted == EKILN_ENGINE_AUTO || wanted == EKILN_ENGINE_TILED ||
        wanted == ek_hadamard_engine(plan))
        return record(plan, own_table);
    return EK_FAIL(EKILN_UNSUPPORTED,
                   "the %s engine is not available for a Hadamard transform of length %zu in %s on "
                   "%s",
                   ekiln_engine_name(wanted), plan->options.length,
                   ekiln_dtype_name(plan->options.dtype), plan->stream.context->device.info.name);
}

ekiln_status ekiln_hadamard_create(ekiln_context *context, const ekiln_hadamard_options *options,
                                   ekiln_hadamard **plan)
{
    EK_TRY(ek_check_present(plan, "plan"));
    *plan = NULL;
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_check_present(options, "options"));
    ekiln_hadamard draft = {.options = EKILN_HADAMARD_OPTIONS_INIT};
    EK_TRY(ek_sized_read(&draft.options, options, "options"));
    EK_TRY(check_options(&draft.options));
    EK_TRY(ek_stream_create(&draft.stream, context, draft.options.memory_limit));

    const ekiln_status status = equip(&draft);
    if (status == EKILN_OK && (*plan = malloc(sizeof draft))) {
        **plan = draft;
        return EKILN_OK;
    }
    ek_stream_destroy(&draft.stream);
    free(draft.factor);
    return status == EKILN_OK ? EK_FAIL_HOST_MEMORY() : status;
}

void ekiln_hadamard_destroy(ekiln_hadamard *plan)
{
    if (!plan)
        return;
    ek_stream_destroy(&plan->stream);
    free(plan->factor);
    free(plan);
}

ekiln_status ekiln_hadamard_describe(const ekiln_hadamard *plan, ekiln_hadamard_info *info)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_check_present(info, "info"));
    EK_TRY(ek_sized_check(info, sizeof *info, "info"));
    ek_sized_write(info, &(ekiln_hadamard_info){sizeof *info, plan->options.table_order,
                                                plan->schedule.count, ek_hadamard_engine(plan)});
    return EKILN_OK;
}

ekiln_status ekiln_hadamard_workspace(const ekiln_hadamard *plan, uint64_t *bytes)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_check_present(bytes, "bytes"));
    *bytes = ek_hadamard_is_empty(plan) ? 0
                                        : kg_factor_table_bytes(ek_hadamard_last_pass(plan)) +
                                              ek_hadamard_carry_bytes(plan);
    return EKILN_OK;
}
