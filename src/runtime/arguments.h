/* Checks of the arguments that every operation takes. Each failure names its argument. */
#ifndef EK_RUNTIME_ARGUMENTS_H
#define EK_RUNTIME_ARGUMENTS_H

#include "src/runtime/context.h"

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

/* Refuses host arrays that would be narrowed against the plan's flags. */
ekiln_status ek_check_host_type(const ekiln_context *context, ekiln_dtype dtype, uint64_t flags);

/* Refuses device buffers of a type that the device lacks. */
ekiln_status ek_check_buffer_type(const ekiln_context *context, ekiln_dtype dtype);

/* Reads the caller's launch, which may be NULL, with EKILN_WHOLE_BATCH resolved. */
ekiln_status ek_launch_read(const ekiln_launch *theirs, size_t plan_batch, ekiln_launch *launch);

#endif
