/* A plan's line to the device: an in-order sequence of commands with a sticky error. After a
 * failure every call does nothing, so an algorithm checks the status only where it reads back. */
#ifndef EK_STREAM_H
#define EK_STREAM_H

#include "src/runtime/context.h"

typedef struct ek_stream {
    ekiln_context *context;
    const kg_profile *profile;
    cl_command_queue own_queue;
    cl_command_queue queue; /* where commands go now */
    cl_event unfinished;    /* the end of a run that was only enqueued, and uses the workspace */
    ekiln_status status;
    /* Kernels are compiled and buffers reserved, but nothing runs and reads give zeros. */
    bool rehearsing;

    struct ek_kernel *kernels;
    struct ek_buffer *buffers;
    uint64_t memory_bytes;
    uint64_t memory_limit;
    double compile_ms;
    char job[256]; /* as a manifest has it, for messages */
} ek_stream;

/* A survey's stream has no queue, and its buffers are names with no memory behind them. */
static inline bool ek_stream_surveys(const ek_stream *stream)
{
    return stream->context->survey;
}

ekiln_status ek_stream_create(ek_stream *stream, ekiln_context *context, uint64_t memory_limit);

/* Frees the stream's kernels and buffers too. */
void ek_stream_destroy(ek_stream *stream);

/* Clears the error, and orders what follows after the launch's queue and wait list. */
ekiln_status ek_stream_begin(ek_stream *stream, const ekiln_launch *launch);

/* Waits for the device, and gives the launch its event if `outcome` wrote a result. Returns
 * `outcome`, unless the device failed. */
ekiln_status ek_stream_end(ek_stream *stream, const ekiln_launch *launch, ekiln_status outcome);

/* Whether the launch gives the caller no way to wait, or asks for statuses. */
static inline bool ek_launch_must_wait(const ekiln_launch *launch)
{
    return launch->statuses || (!launch->queue && !launch->event);
}

/* ek_stream_end for a run that only enqueues. It waits only if the launch must. */
ekiln_status ek_stream_leave(ek_stream *stream, const ekiln_launch *launch, ekiln_status outcome);

ekiln_status ek_stream_wait(ek_stream *stream);

/* Tells the launch's callback, if it has one, how much of the run is done once the device has
 * caught up. Returns EKILN_CANCELLED if the callback says so. */
ekiln_status ek_stream_progress(ek_stream *stream, const ekiln_launch *launch, const char *step,
                                double done);

/* Keeps the first failure. */
void ek_stream_check(ek_stream *stream, cl_int code, const char *action);

/* Whether a command should be enqueued. */
bool ek_stream_is_live(const ek_stream *stream);

/* Adds to the time that reports leave out. */
void ek_stream_count_compiling(ek_stream *stream, double ms);

/* A clock that stands still while the stream compiles. */
double ek_stream_now_ms(const ek_stream *stream);

#endif
