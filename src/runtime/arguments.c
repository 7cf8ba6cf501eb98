#include "src/runtime/arguments.h"

#include "src/base/sized.h"

const char *ekiln_dtype_name(ekiln_dtype dtype)
{
    static const char *const names[] = {"f32", "f64", "f16", "bf16"};
    return (size_t)dtype < sizeof names / sizeof *names ? names[dtype] : NULL;
}

size_t ekiln_dtype_bytes(ekiln_dtype dtype)
{
    static const size_t bytes[] = {4, 8, 2, 2};
    return ekiln_dtype_name(dtype) ? bytes[dtype] : 0;
}

ekiln_status ek_check_range(const char *name, uint64_t value, uint64_t low, uint64_t high)
{
    if (value >= low && value <= high)
        return EKILN_OK;
    return EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is %llu, and must be from %llu to %llu", name,
                   (unsigned long long)value, (unsigned long long)low, (unsigned long long)high);
}

ekiln_status ek_check_dtype(ekiln_dtype dtype, ekiln_dtype last)
{
    if ((size_t)dtype <= last)
        return EKILN_OK;
    const char *name = ekiln_dtype_name(dtype);
    return EK_FAIL(EKILN_INVALID_ARGUMENT, "`dtype` is %s, and must be %s", name ? name : "no type",
                   last == EKILN_F64 ? "f32 or f64" : "f16, bf16, f32 or f64");
}

ekiln_status ek_check_host_type(const ekiln_context *context, ekiln_dtype dtype, uint64_t flags)
{
    if (dtype != EKILN_F64 || context->device.info.has_f64 || flags & EKILN_ALLOW_NARROWING)
        return EKILN_OK;
    return EK_FAIL(EKILN_UNSUPPORTED,
                   "%s has no f64. To compute in f32, make `dtype` f32, or set "
                   "EKILN_ALLOW_NARROWING in the plan's flags",
                   context->device.info.name);
}

ekiln_status ek_check_buffer_type(const ekiln_context *context, ekiln_dtype dtype)
{
    if (dtype == EKILN_F64 && !context->device.info.has_f64)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "%s has no f64: use f32 buffers, or host arrays with EKILN_ALLOW_NARROWING",
                       context->device.info.name);
    return EKILN_OK;
}

ekiln_status ek_launch_read(const ekiln_launch *theirs, size_t plan_batch, ekiln_launch *launch)
{
    *launch = (ekiln_launch)EKILN_LAUNCH_INIT;
    EK_TRY(ek_sized_read(launch, theirs, "launch"));
    if (launch->batch == EKILN_WHOLE_BATCH)
        launch->batch = plan_batch;
    if (launch->batch > plan_batch)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the batch is %zu, and the plan was made for at most %zu", launch->batch,
                       plan_batch);
    return EKILN_OK;
}
