/* Runs of a plan must not grow the process. */
#include "tests/embedding/application.h"
#include "tests/embedding/injector.h"

#include <malloc.h>

enum {
    WARM_UP = 10,
    /* The driver's heap moves by tens of KB. The smallest block for each of 10,000 runs is 320 KB.
     */
    SLACK_BYTES = 128 << 10
};

/* The driver's included. Under a sanitizer it is 0, and the sanitizer looks for leaks. */
static double heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* Takes turns at the ways to run. */
static void run_times(const operation *op, void *plan, application *app, size_t times)
{
    for (size_t i = 0; i < times; i++) {
        cl_event done = NULL;
        ekiln_launch launch = EKILN_LAUNCH_INIT;
        launch.queue = i % 4 < 2 ? app->queue : NULL;
        launch.event = i % 4 == 1 || i % 4 == 2 ? &done : NULL;
        assert_ok(i % 4 == 3 ? run_on_host(op, plan, &app->data)
                             : run_on_buffers(op, plan, &launch, app->buffers));
        if (done)
            assert_cl(clReleaseEvent(done));
    }
    assert_ok(run_on_host(op, plan, &app->data));
    assert_cl(clFinish(app->queue));
}

static void runs_do_not_grow_the_process(void **state)
{
    (void)state;
    ekiln_context *context = open_cached_context();
    application *app = open_application(context, 0);
    FOR_EACH_OPERATION(op)
    {
        void *plan = NULL;
        assert_ok(create_plan(op, context, &plan));
        run_times(op, plan, app, WARM_UP);
        const holdings before = held_now();
        const double heap = heap_bytes();
        const size_t runs =
            op->launches_many ? size_from_environment("EIGENKILN_TEST_LONG_RUNS", 100) : 10000;
        run_times(op, plan, app, runs);
        const double growth = heap_bytes() - heap;
        print_message("%s: %.0f bytes more after %zu runs\n", op->name, growth, runs);
        if (changed_since(&before))
            fail_msg("%s holds more %s", op->name, changed_since(&before));
        assert_at_most(growth, SLACK_BYTES);
        destroy_plan(op, plan);
    }
    close_application(app);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_do_not_grow_the_process)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
