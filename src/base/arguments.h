/* Checks of a call's arguments. Each failure names its argument. */
#ifndef EK_BASE_ARGUMENTS_H
#define EK_BASE_ARGUMENTS_H

#include "src/base/error.h"

static inline ekiln_status ek_check_present(const void *pointer, const char *name)
{
    return pointer ? EKILN_OK : EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is NULL", name);
}

ekiln_status ek_check_range(const char *name, uint64_t value, uint64_t low, uint64_t high);

/* `last` is EKILN_F64 or EKILN_BF16. */
ekiln_status ek_check_dtype(ekiln_dtype dtype, ekiln_dtype last);

static inline ekiln_status ek_check_flags(uint64_t flags)
{
    return ek_check_range("flags", flags, 0, EKILN_ALLOW_NARROWING);
}

#endif
