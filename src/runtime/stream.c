#include "src/runtime/stream.h"

#include "src/runtime/trace.h"

bool ek_stream_is_stale(const ek_stream *stream)
{
    /* A trace's kernels are built by its tester. */
    const ek_trace *trace = stream->context->trace;
    const ekiln_context *builder = trace ? trace->tester : stream->context;
    return builder && builder->limits.count > 0 &&
           ek_context_profile(builder) != (trace ? trace->tested : stream->profile);
}

void ek_stream_expect_loops(ek_stream *stream, double rounds)
{
    stream->has_long_loops = stream->cut && rounds > stream->profile->quirks.loop_limit;
}

static ekiln_status inspect_queue(const ek_stream *stream, cl_command_queue queue, bool *in_order)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    cl_int code =
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    if (code == CL_SUCCESS)
        code =
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (ek_is_shortage(code))
        return ek_opencl_status(code, "inspect the queue");
    if (context != stream->context->opencl || device != stream->context->device.info.id)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "the queue is not on the plan's context and device");
    *in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return EKILN_OK;
}

/* Work for an out-of-order queue runs on our own, behind a marker in the caller's. A barrier
 * between our commands in theirs would hold up the application's unrelated work. */
static void follow_marker(ek_stream *stream, const ekiln_launch *launch)
{
    cl_event marker = NULL;
    cl_int code =
        clEnqueueMarkerWithWaitList(launch->queue, (cl_uint)launch->wait_count,
                                    launch->wait_count ? launch->wait_list : NULL, &marker);
    if (code == CL_SUCCESS) {
        clFlush(launch->queue);
        code = clEnqueueBarrierWithWaitList(stream->queue, 1, &marker, NULL);
        clReleaseEvent(marker);
    }
    ek_stream_check(stream, code, "wait for the launch's events");
}

/* Two runs on different queues must not use the workspace at once. */
static void follow_last_run(ek_stream *stream)
{
    if (!stream->unfinished)
        return;
    cl_command_queue last = NULL;
    clGetEventInfo(stream->unfinished, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &last,
                   NULL);
    if (last != stream->queue)
        ek_stream_check(stream,
                        clEnqueueBarrierWithWaitList(stream->queue, 1, &stream->unfinished, NULL),
                        "wait for the plan's last run");
    if (stream->status != EKILN_OK)
        return;
    clReleaseEvent(stream->unfinished);
    stream->unfinished = NULL;
}

ekiln_status ek_stream_begin(ek_stream *stream, const ekiln_launch *launch)
{
    if (launch->wait_count && !launch->wait_list)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "wait_count is %zu, but wait_list is NULL",
                       launch->wait_count);
    EK_TRY(ek_claim_drivers());
    bool in_order = true;
    if (launch->queue)
        EK_TRY(inspect_queue(stream, launch->queue, &in_order));
    stream->status = EKILN_OK;
    stream->pace = (ek_pace){0};
    stream->launch = NULL;
    stream->done = 0;
    stream->queue = launch->queue && in_order ? launch->queue : stream->own_queue;
    follow_last_run(stream);
    if (!in_order)
        follow_marker(stream, launch);
    else if (launch->wait_count)
        ek_stream_check(stream,
                        clEnqueueBarrierWithWaitList(stream->queue, (cl_uint)launch->wait_count,
                                                     launch->wait_list, NULL),
                        "wait for the launch's events");
    return stream->status == EKILN_OK ? EKILN_OK : ek_stream_end(stream, launch, stream->status);
}

ekiln_status ek_stream_end(ek_stream *stream, const ekiln_launch *launch, ekiln_status outcome)
{
    cl_event event = NULL;
    if (launch->event && ek_wrote_result(outcome))
        ek_stream_check(stream, clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, &event),
                        "make the launch's event");
    const ekiln_status status = ek_stream_wait(stream);
    stream->queue = stream->own_queue;
    if (event && status == EKILN_OK)
        *launch->event = event;
    else if (event)
        clReleaseEvent(event);
    return status == EKILN_OK ? outcome : status;
}

ekiln_status ek_stream_leave(ek_stream *stream, const ekiln_launch *launch, ekiln_status outcome)
{
    if (outcome != EKILN_OK || stream->status != EKILN_OK || ek_stream_must_wait(stream, launch))
        return ek_stream_end(stream, launch, outcome);
    const bool elsewhere = stream->queue != launch->queue;
    if (elsewhere || launch->event || stream->memory_bytes) {
        ek_stream_check(stream,
                        clEnqueueMarkerWithWaitList(stream->queue, 0, NULL, &stream->unfinished),
                        "mark the end of the run");
        /* Another queue may only wait for an event whose own was flushed. */
        ek_stream_check(stream, clFlush(stream->queue), "start the work");
    }
    /* So that finishing the caller's out-of-order queue finishes the run. */
    if (elsewhere && launch->queue && stream->status == EKILN_OK)
        ek_stream_check(stream,
                        clEnqueueMarkerWithWaitList(launch->queue, 1, &stream->unfinished, NULL),
                        "mark the end of the run");
    if (launch->event && stream->status == EKILN_OK)
        ek_stream_check(stream, clRetainEvent(stream->unfinished), "make the launch's event");
    /* The caller gets no event, so nothing may be left running. */
    if (stream->status != EKILN_OK)
        return ek_stream_end(stream, launch, stream->status);
    if (launch->event)
        *launch->event = stream->unfinished;
    stream->queue = stream->own_queue;
    return stream->status;
}

ekiln_status ek_stream_wait(ek_stream *stream)
{
    if (!ek_stream_traces(stream))
        ek_stream_check(stream, clFinish(stream->queue), "finish the work");
    ek_stream_check_loops(stream);
    return stream->status;
}

/* The flag is lowered whatever the stream's status, so that it cannot fail a later run. */
void ek_stream_check_loops(ek_stream *stream)
{
    cl_int raised = 0;
    if (stream->cut)
        ek_stream_check(stream,
                        clEnqueueReadBuffer(stream->queue, stream->cut, CL_TRUE, 0, sizeof raised,
                                            &raised, 0, NULL, NULL),
                        "read from the device");
    if (!raised)
        return;
    clEnqueueWriteBuffer(stream->queue, stream->cut, CL_TRUE, 0, sizeof raised, &(cl_int){0}, 0,
                         NULL, NULL);
    stream->status = EK_FAIL(EKILN_UNSUPPORTED,
                             "the job is too large for %s, whose driver cuts loops short after %u "
                             "rounds: use another device, such as PoCL's",
                             stream->context->device.info.name, stream->profile->quirks.loop_limit);
}

ekiln_status ek_stream_progress(ek_stream *stream, const ekiln_launch *launch, const char *step,
                                double done)
{
    if (stream->is_dry || !launch->progress)
        return stream->status;
    EK_TRY(done > 0 ? ek_stream_wait(stream) : stream->status);
    stream->done = done > stream->done ? done : stream->done;
    if (launch->progress(launch->progress_user, step, stream->done))
        return EKILN_OK;
    return EK_FAIL(EKILN_CANCELLED, "the progress callback cancelled the run at the step \"%s\"",
                   step);
}

void ek_stream_pace(ek_stream *stream, double part)
{
    const ek_pace *pace = &stream->pace;
    if (pace->launch && ek_stream_is_live(stream))
        stream->status = ek_stream_progress(stream, pace->launch, pace->step,
                                            pace->from + part * (pace->to - pace->from));
}

ekiln_status ek_stream_step(ek_stream *stream, const char *step, double done)
{
    const ekiln_launch *launch = stream->launch;
    if (!launch)
        return stream->status;
    done = ((double)stream->item + done) / (double)launch->batch;
    stream->pace = (ek_pace){launch, step, done, done};
    return ek_stream_progress(stream, launch, step, done);
}

size_t ek_stream_choose(ek_stream *stream, size_t actual, size_t count)
{
    ek_path *path = stream->path;
    if (!path)
        return actual;
    path->counts[path->length] = count;
    return kg_least(path->taken[path->length++], count - 1);
}

ekiln_status ek_stream_resume(ek_stream *stream)
{
    const ekiln_status status = stream->status;
    if (status == EKILN_CANCELLED)
        stream->status = EKILN_OK;
    return status;
}

void ek_stream_check(ek_stream *stream, cl_int code, const char *action)
{
    if (stream->status == EKILN_OK)
        stream->status = ek_opencl_status(code, action);
}

bool ek_stream_is_live(const ek_stream *stream)
{
    return stream->status == EKILN_OK && !stream->is_dry && !ek_stream_traces(stream);
}

void ek_stream_count_compiling(ek_stream *stream, double ms)
{
    stream->compile_ms += ms;
    ek_lock_acquire(&stream->context->lock);
    stream->context->stats.compile_ms += ms;
    ek_lock_release(&stream->context->lock);
}

double ek_stream_now_ms(const ek_stream *stream)
{
    return ek_now_ms() - stream->compile_ms;
}
