#include "src/ops/psd/plan.h"

#include "kernelgen/core/counts.h"
#include "kernelgen/spectral/measure.h"
#include "src/blas/engine.h"

#include <float.h>

const char *ekiln_precision_name(ekiln_precision precision)
{
    static const char *const names[] = {"auto", "half", "split", "single", "double", "exact"};
    return (size_t)precision < sizeof names / sizeof *names ? names[precision] : NULL;
}

static bool uses_matrix_units(const ekiln_psd *plan, kg_storage storage)
{
    const ek_method method =
        ek_method_expected(plan->stream.context, plan->options.engine, plan->order, storage);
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
    return used ? ek_method_expected(plan->stream.context, options->engine, plan->order, storage)
                : EK_METHODS;
}

bool ek_plan_starts_exact(const ekiln_psd *plan)
{
    const ekiln_psd_options *options = &plan->options;
    return options->precision == EKILN_PRECISION_EXACT ||
           (options->precision == EKILN_PRECISION_AUTO && plan->order <= EK_SMALL_ORDER);
}

bool ek_plan_deflates(const ekiln_psd *plan)
{
    return plan->options.deflation && plan->order > EK_SMALL_ORDER;
}

size_t ek_plan_deflation_numbers(const ekiln_psd *plan)
{
    const size_t basis = (size_t)plan->options.sketch_probes * plan->options.sketch_steps;
    return EK_MAX_BLOCK * kg_most(basis, (size_t)EK_LOBPCG_SETS * 3 * EK_MAX_BLOCK);
}

size_t ek_plan_most_numbers(const ekiln_psd *plan)
{
    const size_t sketch = (size_t)2 * plan->options.sketch_probes * plan->options.sketch_steps;
    const size_t check = (size_t)KG_CHECK_TERMS * EK_CHECK_PROBES;
    return kg_most(kg_most(KG_SCAN_TERMS * kg_padded(plan->order), kg_most(sketch, check)),
                   ek_plan_deflates(plan) ? ek_plan_deflation_numbers(plan) : 0);
}

cl_mem ek_plan_matrix(ekiln_psd *plan, size_t slot, kg_storage storage)
{
    return ek_reserve(&plan->stream, &plan->matrices[slot],
                      kg_storage_bytes(storage, kg_padded(plan->order)));
}

ek_packed ek_plan_packed(ekiln_psd *plan, kg_storage storage, double bound)
{
    /* The sketch reads halves whatever the rung, so their self-test may be due here. */
    if (uses_matrix_units(plan, storage))
        ek_method_proven(&plan->stream, plan->options.engine, plan->order, storage);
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

uint64_t ek_plan_filter_bytes(const ekiln_psd *plan, kg_storage storage)
{
    const ekiln_psd_options *options = &plan->options;
    const bool f64 = plan->stream.profile->has_f64;
    const size_t wide_vectors = KG_CHECK_SETS * EK_CHECK_PROBES +
                                (ek_plan_deflates(plan) ? 2 * EK_LOBPCG_SETS * EK_MAX_BLOCK : 0);
    return EK_PSD_MATRICES * kg_storage_bytes(storage, kg_padded(plan->order)) +
           ek_multiplier_bytes(plan->order, ek_plan_method(plan, storage), storage) +
           ek_vectors_bytes(plan->order, false,
                            (size_t)options->sketch_probes * (options->sketch_steps + 1)) +
           ek_vectors_bytes(plan->order, f64, wide_vectors) +
           ek_plan_most_numbers(plan) * sizeof(double);
}

bool ek_plan_affords(const ekiln_psd *plan, kg_storage storage, uint64_t more)
{
    const ekiln_device_info *device = &plan->stream.context->device.info;
    const uint64_t bytes =
        ek_plan_filter_bytes(plan, storage) + plan->staging.bytes + plan->unpacked.bytes + more;
    return bytes <= plan->options.memory_limit && bytes <= device->memory_bytes &&
           kg_storage_bytes(storage, kg_padded(plan->order)) <= device->largest_buffer_bytes;
}

double ek_plan_default_rtol(const ekiln_psd *plan)
{
    return ek_plan_holds_f64(plan) && !ek_plan_is_narrow(plan) ? 1e-12 : 1e-5;
}

double ek_plan_working_atol(const ekiln_psd *plan)
{
    const bool may_widen = plan->stream.profile->has_f64 && !ek_plan_is_narrow(plan);
    return may_widen ? 10 * DBL_EPSILON : ek_plan_default_atol(plan);
}

double ek_plan_default_atol(const ekiln_psd *plan)
{
    return 10 * (plan->options.dtype == EKILN_F64 ? DBL_EPSILON : FLT_EPSILON);
}

void ek_plan_focus(ekiln_psd *plan, size_t order)
{
    plan->order = order;
    ek_multiplier_resize(&plan->multiplier, order);
}
