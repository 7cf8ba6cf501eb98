#include "src/runtime/kernel.h"

#include "kernelgen/core/quirks.h"
#include "src/runtime/program.h"
#include "src/runtime/trace.h"

#include "src/runtime/limits.h"
#include <stdlib.h>
#include <string.h>

/* Each stream has its own kernel objects, because setting arguments is not thread-safe. */
typedef struct ek_kernel {
    struct ek_kernel *next;
    cl_kernel opencl;
    ek_key key; /* of its program */
    const char *name;
    size_t group_size;
    kg_generator *generator;
    unsigned char spec[];
} ek_kernel;

static cl_int enqueue(const ek_stream *stream, cl_command_queue queue, const ek_kernel *kernel,
                      const ek_call *call, bool idle)
{
    static const ek_arg zero;
    const kg_quirks *quirks = &stream->profile->quirks;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < call->arg_count && code == CL_SUCCESS; i++) {
        const ek_arg *arg = &call->args[i];
        code = clSetKernelArg(kernel->opencl, i, arg->size, idle ? &zero.value : &arg->value);
    }
    if (quirks->loop_limit && code == CL_SUCCESS)
        code =
            clSetKernelArg(kernel->opencl, (cl_uint)call->arg_count, sizeof(cl_mem), &stream->cut);
    if (code != CL_SUCCESS)
        return code;
    const size_t group[] = {kernel->group_size, 1, 1};
    size_t items[] = {kernel->group_size, 1, 1};
    const cl_uint axes = quirks->miscounts_wider_grids ? 3 : 1;
    items[axes - 1] *= idle ? 1 : call->groups;
    return clEnqueueNDRangeKernel(queue, kernel->opencl, axes, NULL, items, group, 0, NULL, NULL);
}

/* Intel's runtime for CPUs compiles everything at the build. It also moves loads above a kernel's
 * early return if barriers follow, and so would read an idle launch's NULL buffers. */
static bool takes_idle_launches(const ekiln_device_info *device)
{
    return device->is_gpu || !strstr(device->platform, "Intel");
}

typedef struct first_launch {
    const ek_stream *stream;
    const ek_kernel *kernel;
    const ek_call *call;
} first_launch;

/* On a queue of its own, so that it waits for none of the application's work. */
static ekiln_status launch_idle(void *user)
{
    const first_launch *first = user;
    ekiln_context *context = first->stream->context;
    if (!takes_idle_launches(&context->device.info))
        return EKILN_OK;
    cl_int code = CL_SUCCESS;
    cl_command_queue queue =
        clCreateCommandQueue(context->opencl, context->device.info.id, 0, &code);
    EK_TRY(ek_opencl_status(code, "create a queue"));
    /* PoCL 3.1 aborts if a kernel ends just after another thread has read its program's binary. */
    ek_lock_acquire(&context->lock);
    code = enqueue(first->stream, queue, first->kernel, first->call, true);
    if (code == CL_SUCCESS)
        code = clFinish(queue);
    ek_lock_release(&context->lock);
    clReleaseCommandQueue(queue);
    if (code == CL_SUCCESS || code == CL_OUT_OF_HOST_MEMORY ||
        code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return ek_opencl_status(code, "start a kernel");
    return EK_FAIL(EKILN_BUILD_FAILED, "the kernel %s does not start (OpenCL error %d)",
                   first->kernel->name, code);
}

static void free_kernel(ek_kernel *kernel)
{
    if (kernel->opencl)
        clReleaseKernel(kernel->opencl);
    free(kernel);
}

/* NULL if the context has none. */
static cl_kernel take_spare(ekiln_context *context, const ek_key *key)
{
    ek_lock_acquire(&context->lock);
    ek_kernel **link = &context->spare_kernels;
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    ek_kernel *spare = *link;
    if (spare)
        *link = spare->next;
    ek_lock_release(&context->lock);
    cl_kernel opencl = spare ? spare->opencl : NULL;
    free(spare);
    return opencl;
}

static const ek_kernel *add_kernel(ek_stream *stream, const ek_call *call)
{
    ek_kernel *kernel = malloc(sizeof *kernel + call->spec_size);
    if (!kernel) {
        stream->status = EK_FAIL_HOST_MEMORY();
        return NULL;
    }
    const double start = ek_now_ms();
    kg_source source = {0};
    kg_generate(&source, call->generator, stream->profile, call->spec);
    const ek_key key =
        source.failed ? (ek_key){0} : ek_context_key(stream->context, source.text, source.options);
    *kernel = (ek_kernel){
        stream->kernels, take_spare(stream->context, &key), key, source.name, source.group_size,
        call->generator};
    memcpy(kernel->spec, call->spec, call->spec_size);
    if (!kernel->opencl)
        stream->status =
            ek_build_within_limits(stream->context, stream->profile, &source, &kernel->opencl,
                                   launch_idle, &(first_launch){stream, kernel, call});
    if (stream->status == EKILN_NOT_CACHED && *stream->job)
        ek_explain("the job \"%s\" was not prebuilt: %s", stream->job, ekiln_last_error());
    if (stream->status == EKILN_OK)
        ek_program_keep(stream->context, &source);
    kg_source_free(&source);
    ek_stream_count_compiling(stream, ek_now_ms() - start);
    if (stream->status != EKILN_OK) {
        free_kernel(kernel);
        return NULL;
    }
    stream->kernels = kernel;
    return kernel;
}

void ek_launch(ek_stream *stream, const ek_call *call)
{
    if (stream->status != EKILN_OK)
        return;
    if (ek_stream_traces(stream)) {
        stream->status = ek_trace_note(stream->context->trace, call);
        return;
    }
    const ek_kernel *kernel = stream->kernels;
    while (kernel && (kernel->generator != call->generator ||
                      memcmp(kernel->spec, call->spec, call->spec_size) != 0))
        kernel = kernel->next;
    if (!kernel)
        kernel = add_kernel(stream, call);
    if (kernel && call->groups > 0 && !stream->is_dry)
        ek_stream_check(stream, enqueue(stream, stream->queue, kernel, call, false),
                        "launch a kernel");
}

void ek_kernels_free(ek_kernel *kernels)
{
    while (kernels) {
        ek_kernel *kernel = kernels;
        kernels = kernel->next;
        free_kernel(kernel);
    }
}

/* NVIDIA's driver frees a kernel that an enqueued launch still needs, and then crashes. Others may
 * hold on to the buffers among a kept kernel's arguments. */
void ek_kernels_retire(ek_stream *stream)
{
    ekiln_context *context = stream->context;
    ek_kernel *kernels = stream->kernels;
    stream->kernels = NULL;
    if (context->device.profile.vendor != KG_NVIDIA) {
        ek_kernels_free(kernels);
        return;
    }
    ek_kernel **end = &kernels;
    while (*end)
        end = &(*end)->next;
    ek_lock_acquire(&context->lock);
    *end = context->spare_kernels;
    context->spare_kernels = kernels;
    ek_lock_release(&context->lock);
}
