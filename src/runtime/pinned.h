/* Host memory that the device can reach directly. OpenCL has no word for it, but each vendor's
 * guide says that a mapped buffer with CL_MEM_ALLOC_HOST_PTR is that. */
#ifndef EK_RUNTIME_PINNED_H
#define EK_RUNTIME_PINNED_H

#include "src/runtime/context.h"

typedef struct ek_pinned {
    struct ek_pinned *next; /* among a context's arrays */
    cl_command_queue queue;
    cl_mem buffer;
    char *host;
    size_t bytes;
} ek_pinned;

ekiln_status ek_pinned_create(const ekiln_context *context, size_t bytes, ek_pinned **pinned);

/* NULL is ignored. */
void ek_pinned_destroy(ek_pinned *pinned);

/* Whether the address lies in an array of ekiln_host_allocate. */
bool ek_is_pinned(ekiln_context *context, const void *address);

#endif
