#include "src/base/arguments.h"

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
