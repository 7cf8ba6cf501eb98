#include "src/psd/plan.h"

#include "kernelgen/measure.h"
#include "src/product/engine.h"
#include "src/runtime/arguments.h"
#include "src/runtime/sized.h"

#include <stdlib.h>

/* Sets of vectors are indexed with 32 bits. No device holds four matrices of this order. */
static const size_t MAX_ORDER = (size_t)1 << 18;

const char *ekiln_precision_name(ekiln_precision precision)
{
    static const char *const names[] = {"auto", "half", "split", "single", "double", "exact"};
    return (size_t)precision < sizeof names / sizeof *names ? names[precision] : NULL;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static bool uses_matrix_units(const ekiln_psd *plan, kg_storage storage)
{
    const ek_method method = ek_method_expected(plan->stream.context, plan->options.engine,
                                                plan->options.order, storage);
    return ek_uses_matrix_units(method);
}

ek_method ek_plan_method(const ekiln_psd *plan, kg_storage storage)
{
    /* Halves pay only on matrix units, where split does the work of single. */
    const ekiln_psd_options *options = &plan->options;
    const bool used =
        options->precision != EKILN_PRECISION_AUTO ? options->precision == ek_precision_of(storage)
        : storage == KG_SINGLE                     ? !uses_matrix_units(plan, KG_SPLIT)
                               : storage == KG_DOUBLE || uses_matrix_units(plan, storage);
    return used ? ek_method_expected(plan->stream.context, options->engine, options->order, storage)
                : EK_METHODS;
}

bool ek_plan_starts_exact(const ekiln_psd *plan)
{
    const ekiln_psd_options *options = &plan->options;
    return options->precision == EKILN_PRECISION_EXACT ||
           (options->precision == EKILN_PRECISION_AUTO && options->order <= EK_SMALL_ORDER);
}

bool ek_plan_deflates(const ekiln_psd *plan)
{
    return plan->options.deflation && plan->options.order > EK_SMALL_ORDER;
}

size_t ek_plan_deflation_numbers(const ekiln_psd *plan)
{
    const size_t basis = (size_t)plan->options.sketch_probes * plan->options.sketch_steps;
    return EK_MAX_BLOCK * larger(basis, (size_t)6 * 3 * EK_MAX_BLOCK);
}

static size_t most_numbers(const ekiln_psd *plan)
{
    const size_t sketch = (size_t)2 * plan->options.sketch_probes * plan->options.sketch_steps;
    const size_t check = (size_t)KG_CHECK_TERMS * EK_CHECK_PROBES;
    return larger(larger(KG_SCAN_TERMS * kg_padded(plan->options.order), larger(sketch, check)),
                  ek_plan_deflates(plan) ? ek_plan_deflation_numbers(plan) : 0);
}

cl_mem ek_plan_matrix(ekiln_psd *plan, size_t slot, kg_storage storage)
{
    return ek_reserve(&plan->stream, &plan->matrices[slot],
                      kg_storage_bytes(storage, kg_padded(plan->options.order)));
}

ek_packed ek_plan_packed(ekiln_psd *plan, kg_storage storage, double bound)
{
    /* The sketch reads halves whatever the rung, so their self-test may be due here. */
    if (uses_matrix_units(plan, storage))
        ek_method_proven(&plan->stream, plan->options.engine, plan->options.order, storage);
    return (ek_packed){ek_plan_matrix(plan, 0, storage), storage, ek_scale_for(bound), 0,
                       uses_matrix_units(plan, storage)};
}

cl_mem ek_plan_numbers(ekiln_psd *plan, size_t count)
{
    return ek_reserve(&plan->stream, &plan->numbers, count * sizeof(double));
}

ekiln_status ek_plan_read_numbers(ekiln_psd *plan, bool f64, size_t count)
{
    return ek_read_reals(&plan->stream, plan->numbers.memory, f64, count, plan->host_numbers);
}

static uint64_t filter_bytes(const ekiln_psd *plan, kg_storage storage)
{
    const ekiln_psd_options *options = &plan->options;
    const bool f64 = plan->stream.profile->has_f64;
    const size_t wide_vectors =
        KG_CHECK_SETS * EK_CHECK_PROBES + (ek_plan_deflates(plan) ? 2 * 6 * EK_MAX_BLOCK : 0);
    return EK_PSD_MATRICES * kg_storage_bytes(storage, kg_padded(options->order)) +
           ek_multiplier_bytes(options->order, ek_plan_method(plan, storage), storage) +
           ek_vectors_bytes(options->order, false,
                            (size_t)options->sketch_probes * (options->sketch_steps + 1)) +
           ek_vectors_bytes(options->order, f64, wide_vectors) +
           most_numbers(plan) * sizeof(double);
}

bool ek_plan_affords(const ekiln_psd *plan, kg_storage storage)
{
    const ekiln_device_info *device = &plan->stream.context->device.info;
    const uint64_t bytes = filter_bytes(plan, storage) + plan->staging.bytes;
    return bytes <= plan->options.memory_limit && bytes <= device->memory_bytes &&
           kg_storage_bytes(storage, kg_padded(plan->options.order)) <=
               device->largest_buffer_bytes;
}

ekiln_status ekiln_psd_workspace(const ekiln_psd *plan, ekiln_precision highest, uint64_t *bytes)
{
    if (!plan || !bytes)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is NULL", plan ? "bytes" : "plan");
    if (!ekiln_precision_name(highest))
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`highest` is %d, which is not a precision",
                       (int)highest);
    const size_t order = plan->options.order;
    /* The exact rung passes the matrix through a copy. After a filter, that takes A's place. */
    if (ek_plan_starts_exact(plan)) {
        *bytes = order * order * ek_real_bytes(plan->options.dtype == EKILN_F64);
        return EKILN_OK;
    }
    *bytes = 0;
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++)
        if (ek_plan_method(plan, storage) != EK_METHODS &&
            (*bytes == 0 || highest == EKILN_PRECISION_AUTO || ek_precision_of(storage) <= highest))
            *bytes = filter_bytes(plan, storage);
    return EKILN_OK;
}

static ekiln_status check_options(const ekiln_psd_options *options)
{
    EK_TRY(ek_check_range("order", options->order, 0, MAX_ORDER));
    EK_TRY(ek_check_range("dtype", options->dtype, EKILN_F32, EKILN_F64));
    EK_TRY(ek_check_range("layout", options->layout, EKILN_ROW_MAJOR, EKILN_COLUMN_MAJOR));
    EK_TRY(ek_check_range("triangle", options->triangle, EKILN_LOWER, EKILN_UPPER));
    EK_TRY(ek_check_range("precision", options->precision, EKILN_PRECISION_AUTO,
                          EKILN_PRECISION_EXACT));
    EK_TRY(ek_check_range("engine", options->engine, EKILN_ENGINE_AUTO, EKILN_ENGINE_MATRIX_UNITS));
    EK_TRY(ek_check_range("sketch_probes", options->sketch_probes, 1, EK_MAX_PROBES));
    EK_TRY(ek_check_range("sketch_steps", options->sketch_steps, 2, EK_MAX_STEPS));
    if (options->precision == EKILN_PRECISION_EXACT && options->order > EK_MAX_EXACT_ORDER)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "the exact rung serves orders up to %d, and this one is %zu",
                       EK_MAX_EXACT_ORDER, options->order);
    return EKILN_OK;
}

static ekiln_status check_engine(const ekiln_psd *plan)
{
    const ekiln_psd_options *options = &plan->options;
    const ekiln_context *context = plan->stream.context;
    if (options->precision == EKILN_PRECISION_DOUBLE && !context->device.info.has_f64)
        return EK_FAIL(EKILN_UNSUPPORTED, "the double rung needs f64, which %s lacks",
                       context->device.info.name);
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++)
        if (ek_plan_method(plan, storage) != EK_METHODS ||
            options->precision == EKILN_PRECISION_EXACT)
            return EKILN_OK;
    return EK_FAIL(EKILN_UNSUPPORTED,
                   "the %s engine is not available for precision %s at order %zu on %s",
                   ekiln_engine_name(options->engine), ekiln_precision_name(options->precision),
                   options->order, context->device.info.name);
}

static ekiln_status equip(ekiln_psd *plan)
{
    const ekiln_psd_options *options = &plan->options;
    plan->multiplier = (ek_multiplier){.stream = &plan->stream,
                                       .order = options->order,
                                       .resident_groups = plan->stream.profile->compute_units};
    /* A radius 5% too high is harmless, and one 0.03% too low can diverge. */
    plan->radius_margin = 1.02;
    plan->host_numbers = malloc(most_numbers(plan) * sizeof *plan->host_numbers);
    const size_t nodes = (size_t)options->sketch_probes * options->sketch_steps;
    plan->lanczos = malloc(2 * nodes * sizeof *plan->lanczos);
    plan->spectrum.nodes = malloc(nodes * sizeof *plan->spectrum.nodes);
    return plan->host_numbers && plan->lanczos && plan->spectrum.nodes ? check_engine(plan)
                                                                       : EK_FAIL_HOST_MEMORY();
}

ekiln_status ekiln_psd_create(ekiln_context *context, const ekiln_psd_options *options,
                              ekiln_psd **plan)
{
    if (!plan)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`plan` is NULL");
    *plan = NULL;
    if (!context || !options)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is NULL", context ? "options" : "context");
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
    status = equip(made);
    if (status == EKILN_OK)
        *plan = made;
    else
        ekiln_psd_destroy(made);
    return status;
}

void ekiln_psd_destroy(ekiln_psd *plan)
{
    if (!plan)
        return;
    ek_stream_destroy(&plan->stream);
    free(plan->host_numbers);
    free(plan->lanczos);
    free(plan->spectrum.nodes);
    free(plan);
}
