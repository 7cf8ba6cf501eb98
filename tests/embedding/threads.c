/* Eight threads on one context. CI also runs this under ThreadSanitizer. */
#include "tests/embedding/application.h"

#include <eigenkiln/cache.h>
#include <eigenkiln/hadamard.h>
#include <pthread.h>
#include <unistd.h>

enum {
    THREADS = 8
};

typedef struct worker {
    pthread_t thread;
    size_t index;
    size_t count; /* of operations to run */
    ekiln_context *context;
    application *app;
    arrays *const *expected;
    pthread_barrier_t *start;
    char complaint[512]; /* cmocka's assertions serve the main thread alone */
} worker;

/* An error that names the thread, which no other thread's may replace. */
static bool keeps_its_own_error(const worker *w)
{
    const size_t length = 1001 + 2 * w->index;
    char wanted[32];
    snprintf(wanted, sizeof wanted, "%zu", length);
    const ekiln_status status = ekiln_hadamard_factor(length, &(size_t){0}, NULL);
    pthread_barrier_wait(w->start);
    return status == EKILN_INVALID_ARGUMENT && strstr(ekiln_last_error(), wanted);
}

static bool runs_rightly(const worker *w, const operation *op, void *plan)
{
    const arrays *expected = w->expected[op - operations];
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = w->app->queue;
    ekiln_context_stats stats = EKILN_CONTEXT_STATS_INIT;
    return reset_buffers(w->app) &&
           run_on_buffers(op, plan, &launch, w->app->buffers) == EKILN_OK && read_buffers(w->app) &&
           same_arrays(&w->app->data, expected) &&
           ekiln_context_get_stats(w->context, &stats) == EKILN_OK;
}

static void *work(void *argument)
{
    worker *w = argument;
    if (!keeps_its_own_error(w))
        snprintf(w->complaint, sizeof w->complaint, "its error became: %s", ekiln_last_error());
    for (size_t i = 0; i < w->count; i++) {
        /* Four threads want the same programs at once, while the other four want others. */
        const operation *op = &operations[w->index % 2 ? w->count - 1 - i : i];
        void *plan = NULL;
        if (create_plan(op, w->context, &plan) != EKILN_OK || !runs_rightly(w, op, plan))
            snprintf(w->complaint, sizeof w->complaint, "%s is wrong; the last error is: %s",
                     op->name, ekiln_last_error());
        destroy_plan(op, plan);
    }
    return NULL;
}

static void share_a_context(const ekiln_context_options *options, size_t count)
{
    ekiln_context *alone = open_cached_context();
    arrays **expected = calloc(count, sizeof(arrays *));
    for (size_t i = 0; i < count; i++)
        expected[i] = expected_arrays(&operations[i], alone);

    ekiln_context *shared = NULL;
    assert_ok(ekiln_context_create(options, &shared));
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] =
            (worker){.index = i, count, shared, open_application(shared, 0), expected, &start};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (size_t i = 0; i < THREADS; i++) {
        assert_string_equal(workers[i].complaint, "");
        close_application(workers[i].app);
    }
    /* No program was made twice. */
    assert_at_most((double)programs_in(shared), (double)programs_in(alone));

    pthread_barrier_destroy(&start);
    for (size_t i = 0; i < count; i++)
        free(expected[i]);
    free(expected);
    ekiln_context_destroy(shared);
    ekiln_context_destroy(alone);
}

static void eight_threads_run_every_operation(void **state)
{
    (void)state;
    share_a_context(NULL, operation_count);
}

static void eight_threads_fill_an_empty_cache(void **state)
{
    (void)state;
    char directory[] = "/tmp/eigenkiln-threads-XXXXXX";
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.cache_directory = mkdtemp(directory);
    assert_non_null(options.cache_directory);
    share_a_context(&options, 3);
    assert_ok(ekiln_cache_clear(directory));
    assert_int_equal(rmdir(directory), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_run_every_operation),
        cmocka_unit_test(eight_threads_fill_an_empty_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
