#include "src/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[EK_ERROR_BYTES];

void ek_explain(const char *format, ...)
{
    char text[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_error, text, strlen(text) + 1);
}

ekiln_status ek_opencl_status(cl_int code, const char *action)
{
    switch (code) {
    case CL_SUCCESS:
        return EKILN_OK;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return EK_FAIL(EKILN_OUT_OF_MEMORY, "could not %s: the device is out of memory", action);
    case CL_OUT_OF_HOST_MEMORY:
        return EK_FAIL(EKILN_OUT_OF_MEMORY, "could not %s: the host is out of memory", action);
    case CL_OUT_OF_RESOURCES:
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return EK_FAIL(EKILN_DEVICE_LOST,
                       "could not %s: work failed on the device (OpenCL error %d)", action, code);
    case CL_INVALID_EVENT:
    case CL_INVALID_EVENT_WAIT_LIST:
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "could not %s: the wait list is not valid", action);
    default:
        return EK_FAIL(EKILN_DRIVER_ERROR, "could not %s: OpenCL error %d", action, code);
    }
}

const char *ekiln_last_error(void)
{
    return last_error;
}

const char *ekiln_status_name(ekiln_status status)
{
    static const char *const names[] = {
        [EKILN_OK] = "success",
        [EKILN_MISSED] = "tolerance missed",
        [EKILN_CANCELLED] = "cancelled",
        [EKILN_INVALID_ARGUMENT] = "invalid argument",
        [EKILN_NOT_FINITE] = "not finite",
        [EKILN_UNSUPPORTED] = "unsupported",
        [EKILN_NO_DEVICE] = "no device",
        [EKILN_OUT_OF_MEMORY] = "out of memory",
        [EKILN_BUILD_FAILED] = "build failed",
        [EKILN_DEVICE_LOST] = "device lost",
        [EKILN_DRIVER_ERROR] = "driver error",
        [EKILN_FILE_ERROR] = "file error",
        [EKILN_NOT_CACHED] = "not cached",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
