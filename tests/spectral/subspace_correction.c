/* The double precision's way of ending early, and the filter's way on when that is not taken. */
#include "tests/support/fixture.h"

static size_t order(void)
{
    return size_from_environment("EIGENKILN_TEST_ORDER", test_device.is_gpu ? 2500 : 300);
}

static psd_trial in_doubles(double rtol)
{
    skip_without_f64();
    psd_trial t = new_trial(order(), EKILN_F64, rtol);
    t.options.precision = EKILN_PRECISION_DOUBLE;
    return t;
}

/* Evenly spread, but for `count` of them, which have this size and both signs. */
static double *with_small_eigenvalues(size_t count, double size)
{
    const size_t n = order();
    uint64_t seed = count;
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = i >= count ? 2 * uniform(&seed) - 1 : i % 2 ? size : -size;
    double *a = matrix_with_spectrum(n, values, seed);
    free(values);
    return a;
}

/* Without a correction, these tolerances take 9 stages or more. */
static void a_gaussian_matrix_takes_few_stages(void **state)
{
    (void)state;
    const double rtols[] = {1e-8, 1e-10, 1e-11};
    for (size_t i = 0; i < 3; i++) {
        psd_trial t = in_doubles(rtols[i]);
        assert_projects(&t, gaussian_matrix(order(), i));
        assert_in_range(t.report.stages, 1, 8);
        assert_int_equal(t.report.products, 3 * t.report.stages + 1);
    }
}

/* The sketch cannot see these, and a filter alone would need a second attempt. */
static void a_few_tiny_eigenvalues_cost_nothing(void **state)
{
    (void)state;
    const double sizes[] = {1e-4, 1e-6, 1e-7, 1e-11, 0};
    for (size_t i = 0; i < 5; i++) {
        psd_trial t = in_doubles(1e-10);
        assert_projects(&t, with_small_eigenvalues(4, sizes[i]));
        assert_in_range(t.report.stages, 1, 8);
        assert_int_equal(t.report.attempts, 1);
    }
}

static void too_many_leave_the_filter_to_go_on(void **state)
{
    (void)state;
    psd_trial t = in_doubles(1e-10);
    t.options.warm_start = true;
    t.options.sketch_steps = 4; /* too few to see the zeros */
    ekiln_psd *plan = plan_for(&t);
    double *a = with_small_eigenvalues(order() / 3, 0);
    double *truth = reference_projection(a, order(), 0);
    uint32_t stages[2];
    for (size_t run = 0; run < 2; run++) {
        double *result = run_trial(&t, plan, a);
        assert_ok(t.status);
        judge_trial(&t, a, result, truth);
        assert_at_most(t.error, t.bound);
        /* No stage runs twice, and each attempt ends with one product. */
        assert_int_equal(t.report.products, 3 * t.report.stages + t.report.attempts);
        stages[run] = t.report.stages;
        free(result);
    }
    assert_int_equal(t.report.attempts, 1);
    assert_in_range(stages[1], 1, stages[0]);
    free(truth);
    free(a);
    ekiln_psd_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gaussian_matrix_takes_few_stages),
        cmocka_unit_test(a_few_tiny_eigenvalues_cost_nothing),
        cmocka_unit_test(too_many_leave_the_filter_to_go_on),
    };
    return RUN_ON_DEVICE(tests);
}
