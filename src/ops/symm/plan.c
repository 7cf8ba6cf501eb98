#include "src/ops/symm/plan.h"

#include "src/base/sized.h"
#include "src/ops/record.h"
#include "src/runtime/arguments.h"

#include <stdlib.h>

/* Kernels count rows and terms in 32 bits. */
static const size_t MAX_SIDE = (size_t)1 << 30;

const char *ekiln_symm_variant_name(ekiln_symm_variant variant)
{
    static const char *const names[] = {"auto", "tiled",     "matrix-units",
                                        "thin", "sub-group", "plain"};
    return (size_t)variant < sizeof names / sizeof *names ? names[variant] : NULL;
}

ek_shape ek_symm_shape(const ekiln_symm *plan, size_t operand, size_t batch)
{
    const ekiln_symm_options *options = &plan->options;
    const size_t order = options->side == EKILN_LEFT ? options->rows : options->columns;
    return operand == EK_SYMM_A ? ek_shape_of(order, order, options->layout, batch, options->dtype)
                                : ek_shape_of(options->rows, options->columns, options->layout,
                                              batch, options->dtype);
}

ekiln_status ek_symm_check_form(ekiln_dtype dtype, ekiln_layout layout, ekiln_side side,
                                ekiln_triangle triangle)
{
    EK_TRY(ek_check_dtype(dtype, EKILN_BF16));
    EK_TRY(ek_check_range("layout", layout, EKILN_ROW_MAJOR, EKILN_COLUMN_MAJOR));
    EK_TRY(ek_check_range("side", side, EKILN_LEFT, EKILN_RIGHT));
    return ek_check_range("triangle", triangle, EKILN_LOWER, EKILN_UPPER);
}

ekiln_status ekiln_symm_create(ekiln_context *context, const ekiln_symm_options *options,
                               ekiln_symm **plan)
{
    EK_TRY(ek_check_present(plan, "plan"));
    *plan = NULL;
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_check_present(options, "options"));
    ekiln_symm_options chosen = EKILN_SYMM_OPTIONS_INIT;
    EK_TRY(ek_sized_read(&chosen, options, "options"));
    EK_TRY(ek_check_range("rows", chosen.rows, 0, MAX_SIDE));
    EK_TRY(ek_check_range("columns", chosen.columns, 0, MAX_SIDE));
    EK_TRY(ek_symm_check_form(chosen.dtype, chosen.layout, chosen.side, chosen.triangle));
    EK_TRY(ek_check_flags(chosen.flags));
    EK_TRY(ek_check_range("variant", chosen.variant, EKILN_SYMM_AUTO, EKILN_SYMM_PLAIN));
    EK_TRY(ek_check_range("batch", chosen.batch, 0,
                          (SIZE_MAX >> 3) / (chosen.rows * chosen.columns + 1)));

    ekiln_symm *made = calloc(1, sizeof *made);
    if (!made)
        return EK_FAIL_HOST_MEMORY();
    made->options = chosen;
    made->stream.context = context;
    made->stream.profile = ek_context_profile(context);
    ekiln_status status = ek_symm_check_variant(made);
    if (status == EKILN_OK)
        status = ek_stream_create(&made->stream, context, chosen.memory_limit);
    if (status != EKILN_OK) {
        free(made);
        return status;
    }
    /* A loop along the terms, around others over an item's block of sums. */
    ek_stream_expect_loops(&made->stream, 80.0 * (double)ek_symm_shape(made, EK_SYMM_A, 1).length);
    status = ek_record_job(&made->stream, &(ek_job){EK_JOB_SYMM, {.symm = chosen}});
    if (status == EKILN_OK)
        *plan = made;
    else
        ekiln_symm_destroy(made);
    return status;
}

void ekiln_symm_destroy(ekiln_symm *plan)
{
    if (plan)
        ek_stream_destroy(&plan->stream);
    free(plan);
}

ekiln_status ekiln_symm_workspace(const ekiln_symm *plan, uint64_t *bytes)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_check_present(bytes, "bytes"));
    *bytes = 0;
    for (size_t i = 0; i < EK_SYMM_OPERANDS && plan->options.rows * plan->options.columns > 0;
         i++) {
        const ek_shape shape = ek_symm_shape(plan, i, plan->options.batch);
        *bytes = ek_saturated(ek_saturated(shape.lines * shape.length, shape.batch, 0),
                              ek_symm_narrows(plan) ? sizeof(float) : shape.element_bytes, *bytes);
    }
    return EKILN_OK;
}

ekiln_status ekiln_symm_prepare(ekiln_symm *plan)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_claim_drivers());
    ek_stream *stream = &plan->stream;
    stream->status = EKILN_OK;
    stream->rehearsing = true;
    /* Tiles are chosen by how many there are to a compute unit, which a larger batch cannot change.
     */
    const size_t enough = 8 * (size_t)stream->profile->compute_units;
    for (size_t batch = 1; batch <= plan->options.batch && batch <= enough; batch++)
        ek_symm_multiply(plan, &(ek_symm_product){.batch = batch, .alpha = 1});
    stream->rehearsing = false;
    return stream->status;
}
