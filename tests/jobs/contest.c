/* Who wins a contest, on a clock that the test moves. Nothing here needs a device. */
#include "src/jobs/tune/contest.h"
#include "src/runtime/lifetime.h"
#include "src/runtime/trace.h"
#include "tests/support/fixture.h"

enum {
    CANDIDATES = 3,
    SAMPLES = 2
};

typedef struct field {
    double ms[CANDIDATES][SAMPLES];
    ekiln_status checks[CANDIDATES];
    ekiln_status launches[CANDIDATES];
    size_t lucky_runs; /* so many of candidate 1's take a tenth of their time */
    double speeding;   /* the part by which every run is faster than the one before */
    double noise;      /* the most that a run is delayed, as a part of its time */
    uint64_t seed;
    const char *skip;

    ek_stream stream;
    size_t runs;
    ekiln_status status;
    ekiln_tune_row rows[CANDIDATES];
    size_t row_count;
} field;

static double clock_ms;

static double read_clock(void)
{
    return clock_ms;
}

static ekiln_status check(void *subject, size_t candidate)
{
    const field *f = subject;
    return EK_FAIL(f->checks[candidate], "a wrong sum");
}

static void enqueue(void *subject, size_t candidate, size_t sample)
{
    field *f = subject;
    const bool lucky = candidate == 1 && f->lucky_runs > 0;
    f->lucky_runs -= lucky;
    f->stream.status = f->launches[candidate];
    clock_ms += f->ms[candidate][sample] * (lucky ? 0.1 : 1) *
                pow(1 - f->speeding, (double)f->runs++) * (1 + f->noise * uniform(&f->seed));
}

static void keep_row(void *user, const ekiln_tune_row *row)
{
    field *f = user;
    assert_int_equal(row->status == EKILN_OK, *row->cause == 0);
    f->rows[f->row_count++] = *row;
}

static size_t winner_of(field *f)
{
    ek_trace *trace = ek_trace_create(&(ek_device){0});
    assert_ok(ek_stream_create(&f->stream, &trace->context, 0));
    ek_tuner tuner = {{.skip = f->skip, .report = keep_row, .report_user = f},
                      .now_ms = read_clock};
    ek_contest contest = {"race", &f->stream, CANDIDATES, SAMPLES, {"usual", "first", "second"},
                          f,      check,      enqueue};
    f->status = ek_hold_contest(&tuner, &contest);
    ek_stream_destroy(&f->stream);
    ek_trace_destroy(trace);
    return contest.winner;
}

static void the_fastest_clear_winner_is_chosen(void **state)
{
    (void)state;
    field f = {{{10, 0.04}, {8, 0.032}, {5, 0.02}}};
    assert_int_equal(winner_of(&f), 2);
    assert_int_equal(f.row_count, 3);
    assert_true(f.rows[0].is_default && !f.rows[0].chosen && f.rows[2].chosen);
    assert_at_most(fabs(f.rows[2].speedup - 2), 1e-6);
    assert_at_most(fabs(f.rows[0].time_ms - sqrt(0.4)), 1e-6);
}

static void a_narrow_or_partial_win_keeps_the_default(void **state)
{
    (void)state;
    assert_int_equal(winner_of(&(field){{{10, 20}, {9.5, 19}, {2, 21}}}), 0);
    assert_int_equal(winner_of(&(field){{{10, 20}, {8, 16}, {2, 21}}}), 1);
}

static void a_candidate_that_is_wrong_or_fails_only_loses(void **state)
{
    (void)state;
    field wrong = {{{10, 20}, {8, 16}, {1, 2}}, .checks[2] = EKILN_DRIVER_ERROR};
    assert_int_equal(winner_of(&wrong), 1);
    assert_ok(wrong.status);
    assert_true(wrong.rows[2].status == EKILN_DRIVER_ERROR && isnan(wrong.rows[2].time_ms));
    field large = {{{10, 20}, {1, 2}, {8, 16}}, .launches[1] = EKILN_OUT_OF_MEMORY};
    assert_int_equal(winner_of(&large), 2);
    assert_ok(large.status);

    field no_default = {{{10, 20}, {8, 16}, {1, 2}}, .checks[0] = EKILN_BUILD_FAILED};
    assert_int_equal(winner_of(&no_default), 0);
    field lost = {{{10, 20}, {8, 16}, {1, 2}}, .launches[1] = EKILN_DEVICE_LOST};
    winner_of(&lost);
    assert_int_equal(lost.status, EKILN_DEVICE_LOST);
}

static void a_skipped_candidate_does_not_run(void **state)
{
    (void)state;
    field f = {{{10, 20}, {8, 16}, {1, 2}}, .skip = "usual,SECOND"};
    assert_int_equal(winner_of(&f), 1);
    assert_int_equal(f.row_count, 2);
}

static void luck_drift_and_noise_win_nothing(void **state)
{
    (void)state;
    assert_int_equal(winner_of(&(field){{{10, 20}, {10, 20}, {10, 20}}, .lucky_runs = 8}), 0);
    assert_int_equal(winner_of(&(field){{{1e3, 2e3}, {1e3, 2e3}, {1e3, 2e3}}, .speeding = 0.06}),
                     0);
    for (uint64_t seed = 0; seed < 300; seed++) {
        field slower = {{{10, 20}, {10.5, 21}, {10.5, 21}}, .noise = 0.5, .seed = seed};
        assert_int_equal(winner_of(&slower), 0);
        field faster = {{{10, 20}, {10, 20}, {5, 10}}, .noise = 0.5, .seed = seed};
        assert_int_equal(winner_of(&faster), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_clear_winner_is_chosen),
        cmocka_unit_test(a_narrow_or_partial_win_keeps_the_default),
        cmocka_unit_test(a_candidate_that_is_wrong_or_fails_only_loses),
        cmocka_unit_test(a_skipped_candidate_does_not_run),
        cmocka_unit_test(luck_drift_and_noise_win_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
