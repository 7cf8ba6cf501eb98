/* Launching generated kernels. Each is generated and compiled at its first launch. */
#ifndef EK_RUNTIME_KERNEL_H
#define EK_RUNTIME_KERNEL_H

#include "src/runtime/call.h"
#include "src/runtime/stream.h"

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
