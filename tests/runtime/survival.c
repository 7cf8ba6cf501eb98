/* What real drivers do to an application, unless the library sees to it. */
#include "tests/support/factors.h"
#include "tests/support/profiles.h"

#include <eigenkiln/symm.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 3,
    BATCH = 1000
};

/* Returns NULL if all is right. */
static void *grow_a_batch(void *context)
{
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = 4;
    options.batch = BATCH;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    ekiln_psd *plan = NULL;
    float(*a)[16] = calloc(BATCH, sizeof *a);
    bool right = a && ekiln_psd_create(context, &options, &plan) == EKILN_OK;
    for (launch.batch = BATCH / 2; right && launch.batch <= BATCH; launch.batch++) {
        for (size_t i = 0; i < launch.batch; i++)
            memcpy(a[i], (float[16]){1, 3, 0, 0, 3, 1}, sizeof *a);
        right = ekiln_psd_run_host(plan, &launch, a, 4, a, 4, NULL, NULL) == EKILN_OK &&
                fabsf(a[launch.batch - 1][1] - 2) < 1e-5;
    }
    ekiln_psd_destroy(plan);
    free(a);
    return right ? NULL : context;
}

static void threads_may_grow_their_batches(void **state)
{
    (void)state;
    ekiln_context *other = context_without(0);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, grow_a_batch, i ? test_context : other),
                         0);
    for (size_t i = 0; i < THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    ekiln_context_destroy(other);
}

static bool names_the_fork(ekiln_status status)
{
    return status == EKILN_UNSUPPORTED && strstr(ekiln_last_error(), "forked");
}

static void a_fork_gets_a_status(void **state)
{
    (void)state;
    const psd_trial t = new_trial(4, EKILN_F32, 1e-5);
    ekiln_psd *plan = plan_for(&t);
    float a[16] = {1};
    assert_ok(ekiln_psd_run_host(plan, NULL, a, 4, a, 4, NULL, NULL));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        ekiln_context *context = NULL;
        ekiln_psd *another = NULL;
        const bool named = names_the_fork(ekiln_context_create(NULL, &context)) &&
                           names_the_fork(ekiln_device_count(&(size_t){0})) &&
                           names_the_fork(ekiln_psd_create(test_context, &t.options, &another)) &&
                           names_the_fork(ekiln_psd_run_host(plan, NULL, a, 4, a, 4, NULL, NULL));
        ekiln_psd_destroy(plan);
        ekiln_context_destroy(test_context);
        _exit(!named);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_ok(ekiln_psd_run_host(plan, NULL, a, 4, a, 4, NULL, NULL));
    ekiln_psd_destroy(plan);
}

static void long_loops_are_right_or_refused(void **state)
{
    (void)state;
    const size_t rows = 6000;
    double *a = new_doubles(8 * rows * 8);
    for (size_t i = 0; i < 8 * rows; i++)
        a[8 * i] = 1;
    const ekiln_svd_options options = svd_options(rows, 8, 8, EKILN_F32, EKILN_SVD_AUTO);
    factors f = run_svd(test_context, &options, a);
    if (f.status != EKILN_OK && test_context->device.profile.quirks.loop_limit)
        assert_refused(f.status, EKILN_UNSUPPORTED, "cuts loops short");
    else
        assert_factors(&f, a, 7);
    free_factors(&f);
    free(a);
}

typedef struct listener {
    int calls, last;
    double done;
} listener;

static bool hear(void *user, const char *step, double done)
{
    (void)step;
    listener *l = user;
    assert_true(done >= l->done && done <= 1);
    l->done = done;
    return ++l->calls != l->last;
}

/* On one compute unit, so that launches are small. */
static ekiln_context *narrow_context(listener *l, ekiln_launch *launch)
{
    ekiln_context *context = context_without(0);
    context->device.profile.compute_units = 1;
    launch->progress = hear;
    launch->progress_user = l;
    return context;
}

static void batches_of_small_matrices_can_be_cancelled(void **state)
{
    (void)state;
    const size_t batch = 40000;
    listener l = {.last = 2};
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    ekiln_context *context = narrow_context(&l, &launch);
    float(*a)[64] = calloc(batch, sizeof *a);
    float(*values)[8] = calloc(batch, sizeof *values);
    launch.statuses = calloc(batch, sizeof *launch.statuses);
    for (size_t i = 0; i < batch; i++)
        a[i][0] = -1;
    ekiln_svd_options options = svd_options(8, 8, batch, EKILN_F32, EKILN_SVD_AUTO);
    options.u = options.vt = EKILN_FACTOR_NONE;
    ekiln_svd *svd = NULL;
    assert_ok(ekiln_svd_create(context, &options, &svd));
    assert_status(ekiln_svd_run_host(svd, &launch, a, 8, values, NULL, 8, NULL, 8),
                  EKILN_CANCELLED);
    assert_true(l.done > 0 && l.done < 0.5);
    l = (listener){0};
    assert_ok(ekiln_svd_run_host(svd, &launch, a, 8, values, NULL, 8, NULL, 8));
    assert_true(l.calls == 3 && values[batch - 1][0] == 1);

    /* Each matrix is projected and says so, or is untouched. */
    psd_trial t = new_trial(8, EKILN_F32, 1e-5);
    t.context = context;
    t.options.batch = batch;
    ekiln_psd *psd = plan_for(&t);
    l = (listener){.last = 2};
    assert_status(ekiln_psd_run_host(psd, &launch, a, 8, a, 8, NULL, NULL), EKILN_CANCELLED);
    assert_true(launch.statuses[0] == EKILN_OK && launch.statuses[batch - 1] == EKILN_CANCELLED);
    for (size_t i = 0; i < batch; i++)
        assert_true(a[i][0] == (launch.statuses[i] == EKILN_OK ? 0 : -1));
    ekiln_psd_destroy(psd);
    ekiln_svd_destroy(svd);
    ekiln_context_destroy(context);
    free(a);
    free(values);
    free(launch.statuses);
}

static void one_long_product_can_be_cancelled(void **state)
{
    (void)state;
    listener l = {.last = 2};
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    ekiln_context *context = narrow_context(&l, &launch);
    ekiln_symm_options options = EKILN_SYMM_OPTIONS_INIT;
    options.rows = options.columns = 1024;
    options.variant = EKILN_SYMM_PLAIN;
    float *a = calloc((size_t)2 << 20, sizeof *a);
    ekiln_symm *plan = NULL;
    assert_ok(ekiln_symm_create(context, &options, &plan));
    assert_status(
        ekiln_symm_run_host(plan, &launch, 1, a, 1024, a, 1024, 0, a + (1 << 20), 1024, NULL),
        EKILN_CANCELLED);
    assert_true(l.done > 0 && l.done < 0.5);
    ekiln_symm_destroy(plan);
    ekiln_context_destroy(context);
    free(a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_grow_their_batches),
        cmocka_unit_test(a_fork_gets_a_status),
        cmocka_unit_test(long_loops_are_right_or_refused),
        cmocka_unit_test(batches_of_small_matrices_can_be_cancelled),
        cmocka_unit_test(one_long_product_can_be_cancelled),
    };
    return RUN_ON_DEVICE(tests);
}
