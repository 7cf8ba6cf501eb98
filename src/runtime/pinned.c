#include "src/runtime/pinned.h"

#include "src/base/arguments.h"

#include <stdlib.h>

ekiln_status ek_pinned_create(const ekiln_context *context, size_t bytes, ek_pinned **pinned)
{
    ek_pinned *made = calloc(1, sizeof *made);
    if (!made)
        return EK_FAIL_HOST_MEMORY();
    cl_int code = CL_SUCCESS;
    made->bytes = bytes;
    made->queue = clCreateCommandQueue(context->opencl, context->device.info.id, 0, &code);
    if (code == CL_SUCCESS)
        made->buffer = clCreateBuffer(context->opencl, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    if (code == CL_SUCCESS)
        made->host = clEnqueueMapBuffer(made->queue, made->buffer, CL_TRUE,
                                        CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    const ekiln_status status = ek_opencl_status(code, "allocate pinned memory");
    if (status == EKILN_OK)
        *pinned = made;
    else
        ek_pinned_destroy(made);
    return status;
}

void ek_pinned_destroy(ek_pinned *pinned)
{
    if (!pinned)
        return;
    if (pinned->host) {
        clEnqueueUnmapMemObject(pinned->queue, pinned->buffer, pinned->host, 0, NULL, NULL);
        clFinish(pinned->queue);
    }
    if (pinned->buffer)
        clReleaseMemObject(pinned->buffer);
    if (pinned->queue)
        clReleaseCommandQueue(pinned->queue);
    free(pinned);
}

/* The link to the array that holds the address, or the last one. The caller has the lock. */
static ek_pinned **link_to(ekiln_context *context, const void *address)
{
    ek_pinned **link = &context->arrays;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->host >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

bool ek_is_pinned(ekiln_context *context, const void *address)
{
    ek_lock_acquire(&context->lock);
    const bool found = *link_to(context, address);
    ek_lock_release(&context->lock);
    return found;
}

ekiln_status ekiln_host_allocate(ekiln_context *context, size_t bytes, void **array)
{
    EK_TRY(ek_check_present(array, "array"));
    *array = NULL;
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_claim_drivers());
    const uint64_t largest = context->device.info.largest_buffer_bytes;
    if (bytes > largest)
        return EK_FAIL(EKILN_OUT_OF_MEMORY,
                       "the array has %zu bytes, and the device pins at most %llu in one", bytes,
                       (unsigned long long)largest);
    ek_pinned *made = NULL;
    EK_TRY(ek_pinned_create(context, kg_most(bytes, 1), &made));
    ek_lock_acquire(&context->lock);
    made->next = context->arrays;
    context->arrays = made;
    ek_lock_release(&context->lock);
    *array = made->host;
    return EKILN_OK;
}

void ekiln_host_free(ekiln_context *context, void *array)
{
    /* In a fork, releasing anything could hang. */
    if (!context || !array || !ek_claim_process())
        return;
    ek_lock_acquire(&context->lock);
    ek_pinned **link = link_to(context, array), *found = *link;
    if (found)
        *link = found->next;
    ek_lock_release(&context->lock);
    ek_pinned_destroy(found);
}
