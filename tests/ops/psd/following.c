/* The rtol that follows the input's change. */
#include "tests/support/fixture.h"

enum {
    N = 90
};

static double rtol_after(ekiln_psd *plan, psd_trial *t, double *a)
{
    double *result = run_trial(t, plan, a), *truth = reference_projection(a, N, 0);
    assert_ok(t->status);
    const double smaller = fmin(distance(truth, NULL, N), distance(truth, a, N));
    assert_at_most(distance(result, truth, N), t->report.rtol * smaller);
    free(result);
    free(truth);
    return t->report.rtol;
}

static void move_by(double *a, double share, uint64_t seed)
{
    double *step = gaussian_matrix(N, seed);
    const double weight = share * distance(a, NULL, N) / distance(step, NULL, N);
    for (size_t i = 0; i < (size_t)N * N; i++)
        a[i] += weight * step[i];
    free(step);
}

static void it_falls_with_the_change_at_any_scale_and_never_rises(void **state)
{
    (void)state;
    for (int upper = 0; upper < 2; upper++) {
        psd_trial t = new_trial(N, upper ? widest_dtype() : EKILN_F32, EKILN_FOLLOWING_RTOL);
        t.options.triangle = upper ? EKILN_UPPER : EKILN_LOWER;
        t.options.warm_start = true;
        ekiln_psd *plan = plan_for(&t);
        double *a = gaussian_matrix(N, 1);
        scale_matrix(a, N, t.options.dtype == EKILN_F64 ? 1e200 : 1e-25);
        assert_true(rtol_after(plan, &t, a) == 1e-2);
        for (int i = 1; i <= 2; i++) {
            move_by(a, pow(0.1, i), 1 + (uint64_t)i);
            assert_at_most(fabs(rtol_after(plan, &t, a) / pow(0.1, i + 2) - 1), 0.15);
        }
        const double tightest = t.report.rtol;
        move_by(a, 1, 4);
        assert_true(rtol_after(plan, &t, a) == tightest);
        assert_true(rtol_after(plan, &t, a) == (t.options.dtype == EKILN_F64 ? 1e-12 : 1e-5));
        ekiln_psd_reset(plan);
        assert_true(rtol_after(plan, &t, a) == 1e-2);
        ekiln_psd_destroy(plan);
        free(a);
    }
}

/* A solver starts from zeros, and may be given a NaN. */
static void it_sees_one_entry_of_a_list_of_cones(void **state)
{
    (void)state;
    const size_t orders[] = {3, 40, 0, 7};
    enum {
        LENGTH = 6 + 820 + 28
    };
    const ekiln_cones cones = {sizeof cones, orders, 4, LENGTH};
    psd_trial t = new_trial(0, EKILN_F32, EKILN_FOLLOWING_RTOL);
    t.options.warm_start = true;
    ekiln_psd *plan = NULL;
    assert_ok(ekiln_psd_create_cones(test_context, &t.options, &cones, &plan));
    float x[LENGTH] = {0}, result[LENGTH];
    uint64_t seed = 1;
    for (int i = 0; i < 5; i++) {
        for (size_t k = 0; k < LENGTH && i == 2; k++)
            x[k] = (float)(gaussian(&seed) / sqrt(LENGTH));
        x[LENGTH - 1] = i == 3 ? NAN : i == 4 ? 0.01F : 0;
        assert_status(ekiln_psd_run_host(plan, NULL, x, EKILN_DENSE, result, EKILN_DENSE,
                                         &t.tolerance, &t.report),
                      i == 3 ? EKILN_NOT_FINITE : EKILN_OK);
        if (i != 3)
            assert_at_most(fabs(t.report.rtol / (i == 4 ? 1e-4 : 1e-2) - 1), i == 4 ? 0.4 : 0);
    }
    ekiln_psd_destroy(plan);
}

static void it_needs_a_warm_plan(void **state)
{
    (void)state;
    const psd_trial t = new_trial(1, EKILN_F32, EKILN_FOLLOWING_RTOL);
    ekiln_psd *plan = plan_for(&t);
    float x = 1;
    assert_refused(ekiln_psd_run_host(plan, NULL, &x, 1, &x, 1, &t.tolerance, NULL),
                   EKILN_INVALID_ARGUMENT, "warm_start");
    ekiln_psd_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_falls_with_the_change_at_any_scale_and_never_rises),
        cmocka_unit_test(it_sees_one_entry_of_a_list_of_cones),
        cmocka_unit_test(it_needs_a_warm_plan),
    };
    return RUN_ON_DEVICE(tests);
}
