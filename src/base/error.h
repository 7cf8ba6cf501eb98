/* Statuses, and the thread-local text that explains the last one. */
#ifndef EK_BASE_ERROR_H
#define EK_BASE_ERROR_H

#include "kernelgen/core/source.h"

#include <eigenkiln/eigenkiln.h>

enum {
    EK_ERROR_BYTES = 4096
};

/* The text may quote ekiln_last_error(). */
void ek_explain(const char *format, ...) KG_PRINTF(1, 2);

/* Records the cause, and has the value of `status`. */
#define EK_FAIL(status, ...) (ek_explain(__VA_ARGS__), (status))

#define EK_FAIL_HOST_MEMORY() EK_FAIL(EKILN_OUT_OF_MEMORY, "the host is out of memory")

/* Returns from the calling function if `call` does not succeed. */
#define EK_TRY(call)                                                                               \
    do {                                                                                           \
        const ekiln_status tried = (call);                                                         \
        if (tried != EKILN_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* The status for an OpenCL error code. `action` completes "could not ...". */
ekiln_status ek_opencl_status(cl_int code, const char *action);

/* Any call may fail so, whatever its arguments. */
static inline bool ek_is_shortage(cl_int code)
{
    return code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES;
}

static inline bool ek_wrote_result(ekiln_status status)
{
    return status == EKILN_OK || status == EKILN_MISSED;
}

/* Whether the other items of a batch go on after this. */
static inline bool ek_spares_the_others(ekiln_status status)
{
    return ek_wrote_result(status) || status == EKILN_NOT_FINITE;
}

#endif
