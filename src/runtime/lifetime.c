#include "src/runtime/lifetime.h"

#include "src/cache/pack.h"
#include "src/runtime/buffer.h"
#include "src/runtime/kernel.h"
#include "src/runtime/pinned.h"
#include "src/runtime/program.h"

#include <stdlib.h>

void ekiln_context_destroy(ekiln_context *context)
{
    /* In a fork, releasing anything could hang. */
    if (!context || !ek_claim_process() || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    while (context->arrays)
        ekiln_host_free(context, context->arrays->host);
    ek_forget_verdicts(context);
    ek_kernels_free(context->spare_kernels);
    ek_programs_free(context);
    for (size_t i = 0; i < context->pack_count; i++)
        ekiln_pack_destroy(context->packs[i]);
    free(context->packs);
    ek_lock_destroy(&context->lock);
    clReleaseContext(context->opencl);
    free(context);
}

ekiln_status ek_stream_create(ek_stream *stream, ekiln_context *context, uint64_t memory_limit)
{
    EK_TRY(ek_claim_drivers());
    const kg_profile *profile = ek_context_profile(context);
    cl_int code = CL_SUCCESS;
    cl_command_queue queue =
        context->trace ? NULL
                       : clCreateCommandQueue(context->opencl, context->device.info.id, 0, &code);
    EK_TRY(ek_opencl_status(code, "create a queue"));
    cl_mem cut = queue && profile->quirks.loop_limit
                     ? clCreateBuffer(context->opencl, CL_MEM_COPY_HOST_PTR, sizeof(cl_int),
                                      &(cl_int){0}, &code)
                     : NULL;
    if (code != CL_SUCCESS) {
        clReleaseCommandQueue(queue);
        return ek_opencl_status(code, "allocate a flag");
    }
    *stream = (ek_stream){
        .context = ek_context_retain(context),
        .profile = profile,
        .own_queue = queue,
        .queue = queue,
        .cut = cut,
        .memory_limit = memory_limit,
    };
    return EKILN_OK;
}

bool ek_stream_refit(ek_stream *stream, ekiln_status failure)
{
    if (failure != EKILN_BUILD_FAILED || ek_stream_traces(stream) || !ek_stream_is_stale(stream))
        return false;
    ek_kernels_retire(stream);
    stream->profile = ek_context_profile(stream->context);
    stream->status = EKILN_OK;
    return true;
}

/* OpenCL keeps what enqueued work needs until that is done, so there is nothing to wait for. */
void ek_stream_destroy(ek_stream *stream)
{
    /* In a fork, releasing anything could hang. */
    if (!ek_claim_process())
        return;
    if (stream->unfinished)
        clReleaseEvent(stream->unfinished);
    ek_kernels_retire(stream);
    ek_buffers_free(stream);
    ek_pinned_destroy(stream->slots);
    if (stream->cut)
        clReleaseMemObject(stream->cut);
    if (stream->own_queue)
        clReleaseCommandQueue(stream->own_queue);
    ekiln_context_destroy(stream->context);
}

/* Counts on as an odometer does. False after the last path. */
static bool next_path(ek_path *path)
{
    while (path->length > 0 && ++path->taken[path->length - 1] >= path->counts[path->length - 1])
        path->taken[--path->length] = 0;
    const bool has_next = path->length > 0;
    path->length = 0;
    return has_next;
}

ekiln_status ek_dry_run(ek_stream *stream, ekiln_status (*work)(void *user), void *user)
{
    ekiln_status status = EKILN_OK;
    ek_path path;
    stream->is_dry = true;
    stream->path = &path;
    do {
        path = (ek_path){0};
        do
            status = work(user);
        while (status == EKILN_OK && next_path(&path));
    } while (ek_stream_refit(stream, status));
    stream->is_dry = false;
    stream->path = NULL;
    return status;
}
