/* What a plan promises its application: memory, repeatability, threads and cancelling. */
#include "tests/support/fixture.h"

#include <pthread.h>

enum {
    N = 150
};

static void after_prepare_nothing_is_compiled_or_allocated(void **state)
{
    (void)state;
    psd_trial t = new_trial(N, widest_dtype(), 0);
    t.context = context_without(0);
    ekiln_psd *plan = plan_for(&t);
    uint64_t promised = 0;
    assert_ok(ekiln_psd_workspace(plan, EKILN_PRECISION_AUTO, &promised));
    assert_int_equal(programs_in(t.context), 0);
    assert_ok(ekiln_psd_prepare(plan, EKILN_PRECISION_AUTO));
    const uint64_t compiled = programs_in(t.context);
    uint64_t held = 0;
    for (size_t i = 0; i < 9; i++) {
        double *a = i < 8 ? gaussian_matrix(N, i) : new_doubles((size_t)N * N);
        plant_outliers(a, N, i / 4 % 2 * 3, 1e6, i);
        t.tolerance.rtol = pow(1e-3, (double)(i % 4 + 1));
        free(run_trial(&t, plan, a));
        free(a);
        assert_ok(t.status);
        held = i ? held : t.report.workspace_bytes;
        assert_int_equal(t.report.workspace_bytes, held);
    }
    assert_int_equal(programs_in(t.context), compiled);
    assert_in_range(held - ekiln_dtype_bytes(t.options.dtype) * N * N, promised / 10 * 9, promised);
    ekiln_context_destroy(t.context);
    ekiln_psd_destroy(plan);
}

static void a_large_workspace_is_under_five_matrices(void **state)
{
    (void)state;
    const size_t entry_bytes[] = {2, 4, 4, 8};
    for (size_t precision = 0; precision < (test_device.has_f64 ? 4 : 3); precision++) {
        psd_trial t = new_trial(4096, EKILN_F32, 0);
        t.options.precision = (ekiln_precision)(EKILN_PRECISION_HALF + precision);
        ekiln_psd *plan = plan_for(&t);
        uint64_t bytes = 0;
        assert_ok(ekiln_psd_workspace(plan, EKILN_PRECISION_AUTO, &bytes));
        assert_in_range(bytes, 1, 5 * entry_bytes[precision] * 4096 * 4096);
        ekiln_psd_destroy(plan);
    }
}

static void a_memory_limit_refuses_or_caps_the_precision(void **state)
{
    (void)state;
    skip_without_f64();
    psd_trial t = new_trial(N, EKILN_F64, 1e-12);
    t.options.deflation = false;
    ekiln_psd *plan = plan_for(&t);
    uint64_t bytes = 0;
    assert_ok(ekiln_psd_workspace(plan, EKILN_PRECISION_SINGLE, &bytes));
    ekiln_psd_destroy(plan);
    double *a = gaussian_matrix(N, 1);
    t.options.memory_limit = bytes + sizeof(double[N][N]);
    free(run_trial(&t, NULL, a));
    assert_status(t.status, EKILN_MISSED);
    assert_in_range(t.report.workspace_bytes, 1, t.options.memory_limit);

    t.options.memory_limit = 2 * sizeof(double[N][N]);
    plan = plan_for(&t);
    double *result = new_doubles((size_t)N * N);
    assert_refused(ekiln_psd_run_host(plan, NULL, a, N, result, N, NULL, NULL), EKILN_OUT_OF_MEMORY,
                   "memory limit");
    assert_at_most(distance(result, NULL, N), 0);
    ekiln_psd_destroy(plan);
    free(a);
    free(result);
}

typedef struct worker {
    ekiln_psd *plan;
    const double *a;
    double result[N * N];
    ekiln_status status;
} worker;

static void *work(void *user)
{
    worker *w = user;
    for (int i = 0; i < 2 && w->status == EKILN_OK; i++)
        w->status = ekiln_psd_run_host(w->plan, NULL, w->a, N, w->result, N, NULL, NULL);
    return NULL;
}

static void threads_and_new_contexts_give_the_same_bits(void **state)
{
    (void)state;
    static worker workers[3];
    pthread_t threads[3];
    psd_trial t = new_trial(N, EKILN_F64, EKILN_DEFAULT_RTOL);
    t.options.flags = EKILN_ALLOW_NARROWING;
    double *a = gaussian_matrix(N, 1);
    double *expected = run_trial(&t, NULL, a);
    t.context = context_without(0);
    for (size_t i = 0; i < 3; i++) {
        workers[i].plan = plan_for(&t);
        workers[i].a = a;
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
        ekiln_psd_destroy(workers[i].plan);
        assert_ok(workers[i].status);
        assert_memory_equal(workers[i].result, expected, sizeof workers[i].result);
    }
    ekiln_context_destroy(t.context);
    free(a);
    free(expected);
}

static bool count_down(void *user, const char *step, double done)
{
    assert_true(*step && done >= 0 && done <= 1);
    return (*(int *)user)-- > 0;
}

static void cancelling_at_any_step_writes_nothing(void **state)
{
    (void)state;
    psd_trial t = new_trial(N, EKILN_F64, 1e-3);
    ekiln_psd *plan = plan_for(&t);
    double *a = gaussian_matrix(N, 1);
    double *result = new_doubles((size_t)N * N);
    int left = 0;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.progress = count_down;
    launch.progress_user = &left;
    int allowed = 0;
    for (; (t.status = ekiln_psd_run_host(plan, &launch, a, N, result, N, &t.tolerance, NULL)) ==
           EKILN_CANCELLED;
         left = ++allowed)
        assert_at_most(distance(result, NULL, N), 0);
    assert_ok(t.status);
    assert_in_range(allowed, 6, 40);
    ekiln_psd_destroy(plan);
    free(a);
    free(result);
}

static void any_sketch_size_keeps_the_promise(void **state)
{
    (void)state;
    const uint32_t sizes[][2] = {{1, 2}, {3, 7}, {64, 128}};
    for (size_t i = 0; i < 3; i++) {
        psd_trial t = new_trial(N, widest_dtype(), 1e-6);
        t.options.sketch_probes = sizes[i][0];
        t.options.sketch_steps = sizes[i][1];
        double *a = gaussian_matrix(N, i);
        plant_outliers(a, N, 2, 50, i);
        assert_projects(&t, a);
        double counted = 0;
        for (size_t bin = 0; bin < EKILN_PSD_HISTOGRAM_BINS; bin++)
            counted += t.report.histogram[bin];
        assert_at_most(fabs(counted - N), 1e-6);
    }
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    psd_trial t = new_trial(2, EKILN_F32, NAN);
    ekiln_psd *plan = plan_for(&t);
    float a[4] = {0};
    assert_refused(ekiln_psd_run_host(plan, NULL, a, 2, a, 2, &t.tolerance, NULL),
                   EKILN_INVALID_ARGUMENT, "rtol");
    assert_refused(ekiln_psd_run_host(plan, NULL, NULL, 2, a, 2, NULL, NULL),
                   EKILN_INVALID_ARGUMENT, "`a` is NULL");
    assert_refused(ekiln_psd_run_host(plan, NULL, a, 1, a, 2, NULL, NULL), EKILN_INVALID_ARGUMENT,
                   "leading");
    float huge[4] = {3e38F, 3e38F, 3e38F, -3e38F};
    assert_refused(ekiln_psd_run_host(plan, NULL, huge, 2, a, 2, NULL, NULL), EKILN_NOT_FINITE,
                   "overflows");
    ekiln_psd_destroy(plan);

    t.options.sketch_steps = 1;
    assert_refused(ekiln_psd_create(test_context, &t.options, &plan), EKILN_INVALID_ARGUMENT,
                   "sketch_steps");
    t.options.sketch_steps = 2;
    t.options.order = SIZE_MAX;
    assert_refused(ekiln_psd_create(test_context, &t.options, &plan), EKILN_INVALID_ARGUMENT,
                   "order");
    assert_null(plan);
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.device = "no such %s device";
    assert_refused(ekiln_context_create(&options, &t.context), EKILN_NO_DEVICE, options.device);
}

static void a_shorter_struct_from_an_older_header_works(void **state)
{
    (void)state;
    psd_trial t = new_trial(2, EKILN_F64, 1e-5);
    t.tolerance.size = offsetof(ekiln_psd_tolerance, both_sides);
    t.tolerance.min_eigenvalue = NAN;
    t.report.size = offsetof(ekiln_psd_report, workspace_bytes);
    t.report.workspace_bytes = 7;
    free(run_trial(&t, NULL, (double[]){1, 3, 3, 1}));
    assert_true(t.report.met);
    assert_int_equal(t.report.workspace_bytes, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_prepare_nothing_is_compiled_or_allocated),
        cmocka_unit_test(a_large_workspace_is_under_five_matrices),
        cmocka_unit_test(a_memory_limit_refuses_or_caps_the_precision),
        cmocka_unit_test(threads_and_new_contexts_give_the_same_bits),
        cmocka_unit_test(cancelling_at_any_step_writes_nothing),
        cmocka_unit_test(any_sketch_size_keeps_the_promise),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_shorter_struct_from_an_older_header_works),
    };
    return RUN_ON_DEVICE(tests);
}
