/* Launching generated kernels. A kernel is named by its generator and spec, and is generated and
 * compiled at its first launch. */
#ifndef EK_RUNTIME_KERNEL_H
#define EK_RUNTIME_KERNEL_H

#include "src/runtime/stream.h"

typedef struct ek_arg {
    size_t size;
    union {
        cl_mem memory;
        cl_uint u32;
        cl_ulong u64;
        cl_float f32;
        cl_double f64;
    } value;
} ek_arg;

static inline ek_arg ek_mem(cl_mem memory)
{
    return (ek_arg){sizeof(cl_mem), {.memory = memory}};
}

static inline ek_arg ek_uint(size_t number)
{
    return (ek_arg){sizeof(cl_uint), {.u32 = (cl_uint)number}};
}

static inline ek_arg ek_ulong(uint64_t number)
{
    return (ek_arg){sizeof(cl_ulong), {.u64 = number}};
}

static inline ek_arg ek_real(bool f64, double number)
{
    return f64 ? (ek_arg){sizeof(cl_double), {.f64 = number}}
               : (ek_arg){sizeof(cl_float), {.f32 = (cl_float)number}};
}

typedef struct ek_call {
    kg_generator *generator;
    const void *spec;
    size_t spec_size;
    size_t groups;
    const ek_arg *args;
    size_t arg_count;
} ek_call;

void ek_launch(ek_stream *stream, const ek_call *call);

/* The arguments after `groups` are the kernel's, each an ek_arg. */
#define EK_LAUNCH(stream, generator, spec, groups, ...)                                            \
    do {                                                                                           \
        const ek_arg launch_args[] = {__VA_ARGS__};                                                \
        ek_launch((stream), &(ek_call){(generator), (spec), sizeof *(spec), (groups), launch_args, \
                                       sizeof launch_args / sizeof *launch_args});                 \
    } while (0)

/* Takes them from the stream. Its context may keep them for later streams. */
void ek_kernels_retire(ek_stream *stream);

void ek_kernels_free(struct ek_kernel *kernels);

#endif
