/* Fails allocations and OpenCL calls in turn. Each failure must give a status with its cause, or
 * else the right result. It must leak nothing, and leave the plan and the context working. */
#include "src/ops/table.h"
#include "tests/embedding/application.h"
#include "tests/embedding/injector.h"

#include <eigenkiln/cache.h>
#include <eigenkiln/pack.h>
#include <unistd.h>

typedef struct scene {
    const operation *op;
    ekiln_context_options options;
    ekiln_context *context; /* NULL if each attempt opens its own */
    bool empties_cache;
    const char *manifest; /* if not NULL, contexts take their programs from a pack of it alone */
    application *app;     /* NULL if runs are on host arrays */
    const arrays *expected;
} scene;

typedef struct attempt {
    ekiln_context *context;
    void *plan;
    cl_event event;
    arrays data;
} attempt;

/* A run that was only enqueued is followed by a second, from another queue. */
static ekiln_status run_on_queues(const scene *s, attempt *a)
{
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = s->app->queue;
    launch.event = &a->event;
    const ekiln_status status = run_on_buffers(s->op, a->plan, &launch, s->app->buffers);
    if (status != EKILN_OK || !s->op->only_enqueues)
        return status;
    launch = (ekiln_launch)EKILN_LAUNCH_INIT;
    launch.wait_count = 1;
    launch.wait_list = &a->event;
    return run_on_buffers(s->op, a->plan, &launch, s->app->buffers);
}

static ekiln_status open_from_pack(const scene *s, ekiln_context **context)
{
    ekiln_context *builder = NULL;
    ekiln_pack *packs[2] = {NULL}, *merged = NULL;
    ekiln_status status = ekiln_context_create(&s->options, &builder);
    if (status == EKILN_OK)
        status = ekiln_pack_open_memory(s->manifest, strlen(s->manifest), NULL, &packs[0]);
    if (status == EKILN_OK)
        status = ekiln_prebuild(builder, packs[0], NULL, &packs[1]);
    if (status == EKILN_OK)
        status = ekiln_pack_merge(packs, 2, &merged);
    ekiln_context_options options = s->options;
    options.no_cache = options.require_cached = true;
    options.packs = &merged;
    options.pack_count = 1;
    if (status == EKILN_OK)
        status = ekiln_context_create(&options, context);
    ekiln_pack_destroy(merged);
    ekiln_pack_destroy(packs[0]);
    ekiln_pack_destroy(packs[1]);
    ekiln_context_destroy(builder);
    return status;
}

/* Keeps what an earlier call made. */
static ekiln_status proceed(const scene *s, attempt *a)
{
    ekiln_status status = a->context    ? EKILN_OK
                          : s->manifest ? open_from_pack(s, &a->context)
                                        : ekiln_context_create(&s->options, &a->context);
    if (status == EKILN_OK && !a->plan)
        status = create_plan(s->op, a->context, &a->plan);
    if (status != EKILN_OK)
        return status;
    if (!s->app)
        return run_on_host(s->op, a->plan, &a->data);
    status = prepare_plan(s->op, a->plan);
    return status == EKILN_OK ? run_on_queues(s, a) : status;
}

static void reset(const scene *s, attempt *a)
{
    if (a->event) {
        assert_cl(clWaitForEvents(1, &a->event));
        assert_cl(clReleaseEvent(a->event));
    }
    a->event = NULL;
    if (s->app) {
        assert_cl(clFinish(s->app->queue));
        assert_true(reset_buffers(s->app));
    } else {
        fill_arrays(&a->data);
    }
}

/* A failure may be survived by another method, which rounds differently. */
static bool result_is_right(const scene *s, const attempt *a)
{
    assert_true(!s->app || read_buffers(s->app));
    const arrays *got = s->app ? &s->app->data : &a->data;
    for (size_t i = 0; i < ARRAYS; i++)
        for (size_t j = 0; j < ARRAY_LENGTH; j++)
            if (!(fabsf(got->at[i][j] - s->expected->at[i][j]) <= 1e-4F))
                return false;
    return true;
}

/* Leaves a known text as the thread's last error. */
static void set_stale_error(char *text, size_t size)
{
    assert_status(ekiln_device_count(NULL), EKILN_INVALID_ARGUMENT);
    snprintf(text, size, "%s", ekiln_last_error());
}

/* Returns what went wrong, or NULL. */
static const char *judge(const scene *s, attempt *a, ekiln_status status, const char *stale)
{
    if (status == EKILN_OK && !result_is_right(s, a))
        return "the status is ok, and the result is wrong";
    if (status == EKILN_MISSED || status == EKILN_CANCELLED || status == EKILN_NOT_FINITE ||
        status == EKILN_INVALID_ARGUMENT)
        return "the status blames the caller or the data";
    if (status != EKILN_OK && (!*ekiln_last_error() || strcmp(ekiln_last_error(), stale) == 0))
        return "the status has no cause";
    reset(s, a);
    if (proceed(s, a) != EKILN_OK)
        return "the next run fails";
    return result_is_right(s, a) ? NULL : "the next run's result is wrong";
}

/* Returns the function that failed, or NULL if none was left. */
static const char *fail_one_call(const scene *s, size_t *wrong)
{
    static attempt a;
    a = (attempt){s->context};
    if (s->empties_cache)
        assert_ok(ekiln_cache_clear(s->options.cache_directory));
    reset(s, &a);
    char stale[256];
    set_stale_error(stale, sizeof stale);
    const holdings before = held_now();
    const uint64_t programs = s->context ? programs_in(s->context) : 0;

    arm_fault();
    const ekiln_status status = proceed(s, &a);
    const char *failed = disarm_fault();
    const char *complaint = judge(s, &a, status, stale);
    if (!failed)
        assert_ok(status);

    reset(s, &a);
    destroy_plan(s->op, a.plan);
    if (!s->context)
        ekiln_context_destroy(a.context);
    /* Programs stay with a shared context, whose own end is checked too. */
    const char *leaked =
        s->context && programs_in(s->context) != programs ? NULL : changed_since(&before);
    if (complaint || leaked) {
        print_error("%s, after %s failed: %s%s (%s: %s)\n", s->op->name, failed,
                    leaked ? "it leaks " : "", leaked ? leaked : complaint,
                    ekiln_status_name(status), ekiln_last_error());
        print_fault_stack();
        ++*wrong;
    }
    return failed;
}

/* Returns the number of failures that were handled wrongly. */
static size_t fail_each_call(const scene *s)
{
    start_faults(size_from_environment("EIGENKILN_TEST_FAULTS", 0) >= 2);
    size_t count = 0, wrong = 0;
    while (fail_one_call(s, &wrong))
        count++;
    print_message("%s: %zu failures\n", s->op->name, count);
    assert_true(count > 10);
    return wrong;
}

static void fail_each_operation(bool on_buffers)
{
    const holdings before = held_now();
    ekiln_context *context = open_cached_context();
    application *app =
        on_buffers ? open_application(context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) : NULL;
    size_t wrong = 0;
    FOR_EACH_OPERATION(op)
    {
        if (on_buffers && op->launches_many && !size_from_environment("EIGENKILN_TEST_FAULTS", 0))
            continue;
        arrays *expected = expected_arrays(op, context);
        wrong += fail_each_call(&(scene){op, .context = context, .app = app, .expected = expected});
        free(expected);
    }
    if (app)
        close_application(app);
    ekiln_context_destroy(context);
    assert_null(changed_since(&before));
    assert_int_equal(wrong, 0);
}

static void runs_on_host_arrays_survive(void **state)
{
    (void)state;
    fail_each_operation(false);
}

static void prepared_runs_on_buffers_survive(void **state)
{
    (void)state;
    fail_each_operation(true);
}

static void deflation_survives(void **state)
{
    (void)state;
    ekiln_context *context = open_cached_context();
    arrays *expected = expected_arrays(&deflation, context);
    assert_true(expected->at[2][0] > 0);
    const size_t wrong =
        fail_each_call(&(scene){&deflation, .context = context, .expected = expected});
    free(expected);
    ekiln_context_destroy(context);
    assert_int_equal(wrong, 0);
}

static void narrowed_doubles_survive(void **state)
{
    (void)state;
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.avoided_features = EKILN_FEATURE_F64;
    ekiln_context *context = NULL;
    assert_ok(ekiln_context_create(&options, &context));
    size_t wrong = 0;
    FOR_EACH_OPERATION(op)
    {
        /* Of the long operations, only a lone projection narrows in a way of its own. */
        if (op->launches_many && op != operation_named("psd by a filter"))
            continue;
        operation narrowed = *op;
        narrowed.dtype = EKILN_F64;
        arrays *expected = expected_arrays(&narrowed, context);
        wrong += fail_each_call(&(scene){&narrowed, .context = context, .expected = expected});
        free(expected);
    }
    ekiln_context_destroy(context);
    assert_int_equal(wrong, 0);
}

static void contexts_and_their_caches_survive(void **state)
{
    (void)state;
    char directory[] = "/tmp/eigenkiln-faults-XXXXXX";
    assert_non_null(mkdtemp(directory));
    ekiln_context *context = open_cached_context();
    scene s = {operation_named("hadamard"), EKILN_CONTEXT_OPTIONS_INIT, .empties_cache = true};
    arrays *expected = expected_arrays(s.op, context);
    s.expected = expected;
    s.options.cache_directory = directory;
    size_t wrong = fail_each_call(&s);

    /* Again with the cache filled, in the application's OpenCL context. */
    s.empties_cache = false;
    s.options.opencl_context = ekiln_context_opencl(context);
    wrong += fail_each_call(&s);

    free(expected);
    ekiln_context_destroy(context);
    assert_ok(ekiln_cache_clear(directory));
    assert_int_equal(rmdir(directory), 0);
    assert_int_equal(wrong, 0);
}

static void prebuilding_and_packs_survive(void **state)
{
    (void)state;
    ekiln_context *context = open_cached_context();
    scene s = {operation_named("hadamard"), EKILN_CONTEXT_OPTIONS_INIT,
               .manifest = "hadamard f32 length=64 batch=3\n"};
    /* A GPU's driver takes a third of a second for each new context. */
    s.options.opencl_context = ekiln_context_opencl(context);
    arrays *expected = expected_arrays(s.op, context);
    s.expected = expected;
    const size_t wrong = fail_each_call(&s);
    free(expected);
    ekiln_context_destroy(context);
    assert_int_equal(wrong, 0);
}

static void pinning_survives(void **state)
{
    (void)state;
    ekiln_context *context = open_cached_context();
    const holdings before = held_now();
    start_faults(true);
    for (const char *failed = ""; failed;) {
        void *array = NULL;
        arm_fault();
        const ekiln_status status = ekiln_host_allocate(context, 100, &array);
        failed = disarm_fault();
        assert_int_equal(status, failed ? EKILN_OUT_OF_MEMORY : EKILN_OK);
        ekiln_host_free(context, array);
        assert_null(changed_since(&before));
    }
    ekiln_context_destroy(context);
}

static void every_operation_is_among_these(void **state)
{
    (void)state;
    for (const ek_operation *const *known = EK_OPERATIONS; *known; known++) {
        size_t rows = 0;
        FOR_EACH_OPERATION(op)
        rows += strstr(op->name, (*known)->form->name) == op->name;
        if (rows == 0)
            fail_msg("tests/embedding/operations.c has no row for %s", (*known)->form->name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_is_among_these),
        cmocka_unit_test(contexts_and_their_caches_survive),
        cmocka_unit_test(prebuilding_and_packs_survive),
        cmocka_unit_test(runs_on_host_arrays_survive),
        cmocka_unit_test(prepared_runs_on_buffers_survive),
        cmocka_unit_test(deflation_survives),
        cmocka_unit_test(pinning_survives),
        cmocka_unit_test(narrowed_doubles_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
