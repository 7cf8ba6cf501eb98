/* Each operation among an application's own contexts, queues, events and buffers. */
#include "tests/embedding/application.h"

#include <pthread.h>
#include <time.h>

static void for_each_plan(void (*check)(const operation *op, void *plan, const arrays *expected))
{
    FOR_EACH_OPERATION(op)
    {
        arrays *expected = expected_arrays(op, test_context);
        void *plan = NULL;
        assert_ok(create_plan(op, test_context, &plan));
        check(op, plan, expected);
        destroy_plan(op, plan);
        free(expected);
    }
}

static void assert_computes(const operation *op, void *plan, application *app,
                            const arrays *expected)
{
    assert_true(reset_buffers(app));
    assert_ok(run_on_buffers(op, plan, NULL, app->buffers));
    assert_true(read_buffers(app));
    assert_same_arrays(op, &app->data, expected);
}

static void check_second_context(const operation *op, void *plan, const arrays *expected)
{
    ekiln_context *other = open_cached_context();
    application *here = open_application(test_context, 0), *there = open_application(other, 0);
    void *other_plan = NULL;
    assert_ok(create_plan(op, other, &other_plan));
    ekiln_context_destroy(other);
    assert_computes(op, plan, here, expected);
    assert_computes(op, other_plan, there, expected);

    assert_refused(run_on_buffers(op, plan, NULL, there->buffers), EKILN_INVALID_ARGUMENT,
                   "context");
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = there->queue;
    assert_refused(run_on_buffers(op, plan, &launch, here->buffers), EKILN_INVALID_ARGUMENT,
                   "queue");

    destroy_plan(op, other_plan);
    close_application(there);
    assert_computes(op, plan, here, expected);
    close_application(here);
}

static void two_contexts_keep_apart(void **state)
{
    (void)state;
    for_each_plan(check_second_context);
}

static void *open_gate_soon(void *gate)
{
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    return NULL;
}

/* The input is zeros until a gate opens, and the outputs are read after the run's event alone. */
static void check_events(const operation *op, void *plan, const arrays *expected,
                         cl_command_queue_properties properties)
{
    application *app = open_application(test_context, properties);
    application *reader = open_application(test_context, 0);
    assert_computes(op, plan, app, expected);
    const float zero = 0;
    for (size_t i = 0; i < ARRAYS; i++)
        assert_cl(clEnqueueFillBuffer(app->queue, app->buffers[i], &zero, sizeof zero, 0,
                                      ARRAY_BYTES, 0, NULL, NULL));
    assert_cl(clFinish(app->queue));

    cl_event gate = clCreateUserEvent(ekiln_context_opencl(test_context), NULL);
    cl_event uploaded = NULL, done = NULL;
    assert_cl(clEnqueueWriteBuffer(reader->queue, app->buffers[0], CL_FALSE, 0, ARRAY_BYTES,
                                   expected->at[0], 1, &gate, &uploaded));
    assert_cl(clFlush(reader->queue));
    const ekiln_launch launch = {sizeof launch, app->queue, 1, &uploaded, &done, EKILN_WHOLE_BATCH};
    if (op->only_enqueues && !limits_loops()) {
        assert_ok(run_on_buffers(op, plan, &launch, app->buffers));
        open_gate_soon(gate);
    } else {
        pthread_t opener;
        assert_int_equal(pthread_create(&opener, NULL, open_gate_soon, gate), 0);
        const ekiln_status status = run_on_buffers(op, plan, &launch, app->buffers);
        assert_int_equal(pthread_join(opener, NULL), 0);
        assert_ok(status);
    }
    for (size_t i = 0; i < ARRAYS; i++)
        assert_cl(clEnqueueReadBuffer(reader->queue, app->buffers[i], CL_TRUE, 0, ARRAY_BYTES,
                                      reader->data.at[i], 1, &done, NULL));
    assert_same_arrays(op, &reader->data, expected);

    assert_cl(clReleaseEvent(gate));
    assert_cl(clReleaseEvent(uploaded));
    assert_cl(clReleaseEvent(done));
    close_application(reader);
    close_application(app);
}

static void check_both_queues(const operation *op, void *plan, const arrays *expected)
{
    check_events(op, plan, expected, 0);
    check_events(op, plan, expected, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void runs_follow_wait_lists_and_give_events(void **state)
{
    (void)state;
    for_each_plan(check_both_queues);
}

static void check_finish(const operation *op, void *plan, const arrays *expected)
{
    application *app = open_application(test_context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = app->queue;
    assert_ok(run_on_buffers(op, plan, &launch, app->buffers));
    assert_cl(clFinish(app->queue));
    assert_true(read_buffers(app));
    assert_same_arrays(op, &app->data, expected);
    close_application(app);
}

static void finishing_an_out_of_order_queue_finishes_the_run(void **state)
{
    (void)state;
    for_each_plan(check_finish);
}

static cl_mem part_of(cl_mem whole, size_t origin)
{
    cl_int code = CL_SUCCESS;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, ARRAY_BYTES}, &code);
    assert_cl(code);
    return part;
}

/* The arrays lie side by side in one buffer, whose other entries must stay as they are. */
static void check_sub_buffers(const operation *op, void *plan, const arrays *expected)
{
    static arrays whole[3];
    for (size_t i = 0; i < 3; i++)
        fill_arrays(&whole[i]);
    application *app = open_application(test_context, 0);
    cl_mem buffer = clCreateBuffer(ekiln_context_opencl(test_context), CL_MEM_COPY_HOST_PTR,
                                   sizeof whole, whole, NULL);
    cl_mem parts[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++)
        parts[i] = part_of(buffer, sizeof(arrays) + i * ARRAY_BYTES);
    assert_ok(run_on_buffers(op, plan, NULL, parts));
    assert_cl(
        clEnqueueReadBuffer(app->queue, buffer, CL_TRUE, 0, sizeof whole, whole, 0, NULL, NULL));
    assert_same_arrays(op, &whole[0], &app->data);
    assert_same_arrays(op, &whole[1], expected);
    assert_same_arrays(op, &whole[2], &app->data);

    for (size_t i = 0; i < ARRAYS; i++)
        assert_cl(clReleaseMemObject(parts[i]));
    assert_cl(clReleaseMemObject(buffer));
    close_application(app);
}

static void sub_buffers_serve_as_buffers(void **state)
{
    (void)state;
    for_each_plan(check_sub_buffers);
}

static int open_context(void **state)
{
    (void)state;
    return ekiln_context_create(NULL, &test_context) ||
           ekiln_context_describe(test_context, &test_device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_contexts_keep_apart),
        cmocka_unit_test(runs_follow_wait_lists_and_give_events),
        cmocka_unit_test(finishing_an_out_of_order_queue_finishes_the_run),
        cmocka_unit_test(sub_buffers_serve_as_buffers),
    };
    return cmocka_run_group_tests(tests, open_context, close_test_context);
}
