/* Finding out which kernels plans would launch, without a device. A kernel trace has a context of
 * its own, whose streams allocate, compile and run nothing, and only note their launches. */
#ifndef EK_RUNTIME_TRACE_H
#define EK_RUNTIME_TRACE_H

#include "src/runtime/call.h"
#include "src/runtime/context.h"

enum {
    EK_MOST_KERNELS = 4096
};

/* By their places in a trace. */
typedef struct ek_kernel_set {
    uint64_t bits[EK_MOST_KERNELS / 64];
} ek_kernel_set;

typedef struct ek_trace {
    ekiln_context context;
    ekiln_context *tester;    /* runs the self-tests; without one they pass */
    const kg_profile *tested; /* the tester's, when the trace began */
    ek_records *verdicts;     /* receives the tester's */
    ek_kernel_set launched;   /* since it was last cleared */
    size_t count;
    ek_call calls[EK_MOST_KERNELS]; /* one for each kernel, with no groups */
} ek_trace;

/* NULL if the host is out of memory. Its context must outlive its plans. */
ek_trace *ek_trace_create(const ek_device *device);

/* One whose plans choose as those of this context would, CLBlast included. */
ek_trace *ek_trace_like(const ekiln_context *context);

void ek_trace_destroy(ek_trace *trace);

ekiln_status ek_trace_note(ek_trace *trace, const ek_call *call);

#endif
