/* Checks of the arguments that every operation takes. Each failure names its argument. */
#ifndef EK_ARGUMENTS_H
#define EK_ARGUMENTS_H

#include "src/runtime/context.h"

static inline ekiln_status ek_check_present(const void *pointer, const char *name)
{
    return pointer ? EKILN_OK : EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is NULL", name);
}

ekiln_status ek_check_range(const char *name, uint64_t value, uint64_t low, uint64_t high);

/* Refuses device buffers of a type that the device lacks. */
ekiln_status ek_check_buffer_type(const ekiln_context *context, ekiln_dtype dtype);

/* Reads the caller's launch, which may be NULL, with EKILN_WHOLE_BATCH resolved. */
ekiln_status ek_launch_read(const ekiln_launch *theirs, size_t plan_batch, ekiln_launch *launch);

#endif
