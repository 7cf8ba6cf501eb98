/* Seeded families of spectra, under each method. */
#include "tests/ops/power/trial.h"

static void any_exponent_meets_the_default_in_any_type(void **state)
{
    (void)state;
    skip_without_f64();
    static const ekiln_dtype types[] = {EKILN_F32, EKILN_F64, EKILN_C64};
    static const double exponents[] = {-1.7, -1, -0.5, -1.0 / 3, 0, 0.25, 0.5, 1, 2, 30};
    for (size_t type = 0; type < sizeof types / sizeof *types; type++) {
        power_trial t = new_power_trial(7, MOST_POWERS, types[type], 0);
        for (size_t i = 0; i < sizeof exponents / sizeof *exponents; i++) {
            t.options.layout = (ekiln_layout)(i % 2);
            t.options.triangle = (ekiln_triangle)(i / 2 % 2);
            t.parameters.exponent = exponents[i];
            t.parameters.damping = i % 3 ? 0 : 0.01;
            assert_power(&t, NULL, conditioned_batch(&t, 3, 200));
        }
    }
}

static void only_the_matrices_that_need_f64_get_it(void **state)
{
    (void)state;
    skip_without_f64();
    power_trial t = new_power_trial(70, 9, EKILN_F32, -0.5);
    const size_t each = t.options.order * t.options.order;
    number *a = conditioned_batch(&t, 1, 2), *hard = conditioned_batch(&t, 1, 1e5);
    for (size_t item = 1; item < t.options.batch; item += 3)
        memcpy(a + item * each, hard + item * each, each * sizeof *a);
    free(hard);
    assert_power(&t, NULL, a);
    assert_int_equal(t.report.widened, 3);
}

static void spread(double *values, size_t n, size_t kind, double condition)
{
    for (size_t i = 0; i < n; i++) {
        const double along = (double)i / (double)(n - 1), low = 1 / condition;
        const double kinds[] = {pow(low, along), 1 - along * (1 - low), i ? low : 1, i ? 1 : low};
        values[i] = 37 * kinds[kind];
    }
}

/* One plan takes them all, so that what an attempt leaves behind would show. */
static void the_iteration_finds_each_root(void **state)
{
    (void)state;
    enum {
        N = 90
    };
    static const double exponents[] = {0.5, -1, -0.5, -1.0 / 3, -0.25, -1.0 / 6, -1.0 / 7, -0.125};
    power_trial t = new_power_trial(N, 1, EKILN_F32, 0);
    t.options.method = EKILN_POWER_ITERATION;
    t.options.triangle = EKILN_UPPER;
    t.parameters.rtol = 1e-3;
    ekiln_power *plan = NULL;
    assert_ok(ekiln_power_create(test_context, &t.options, &plan));
    for (size_t i = 0; i < 4 * sizeof exponents / sizeof *exponents; i++) {
        double values[N];
        number *a = new_numbers((size_t)N * N);
        spread(values, N, i % 4, i % 3 ? 1e3 : 3);
        pose_spectrum(&t, values, i, a);
        t.parameters.exponent = exponents[i / 4];
        t.parameters.damping = i % 5 ? 0 : 0.02;
        assert_power(&t, plan, a);
        /* Matrix units truncate their sums, which costs an inverse about 1e-6 times its condition.
         * That is all of rtol here, so it may have to go on in f64. */
        const bool may_widen = test_device.has_matrix_units && t.parameters.exponent == -1 && i % 3;
        assert_int_equal(t.report.iterated, 1);
        assert_in_range(t.report.widened, 0, may_widen);
        assert_in_range(t.report.products, 1, 36);
    }
    ekiln_power_destroy(plan);
}

static void the_iteration_goes_on_in_f64(void **state)
{
    (void)state;
    skip_without_f64();
    power_trial t = new_power_trial(90, 2, EKILN_F32, -0.5);
    t.options.method = EKILN_POWER_ITERATION;
    assert_power(&t, NULL, conditioned_batch(&t, 1e4, 2e4));
    assert_true(t.report.iterated == 2 && t.report.widened == 2);
    t.options.dtype = EKILN_F64;
    assert_power(&t, NULL, conditioned_batch(&t, 1e-9, 100));
    assert_true(t.report.iterated == 2 && t.report.widened == 0);
}

/* In f32 the diagonal would round such a damping away. */
static void a_small_damping_counts_in_full(void **state)
{
    (void)state;
    skip_without_f64();
    for (int method = EKILN_POWER_ITERATION; method <= EKILN_POWER_EIGENDECOMPOSITION; method++) {
        power_trial t = new_power_trial(90, 1, EKILN_F32, -1);
        t.options.method = (ekiln_power_method)method;
        t.parameters.damping = 1e-3 / 3;
        number *a = new_numbers((size_t)90 * 90);
        for (size_t i = 0; i < (size_t)90 * 90; i++)
            a[i] = i % 90 / 2 == i / 90 / 2;
        assert_power(&t, NULL, a);
        assert_int_equal(t.report.iterated, method == EKILN_POWER_ITERATION);
    }
}

static void what_the_iteration_cannot_take_is_decomposed(void **state)
{
    (void)state;
    enum {
        N = 90
    };
    skip_without_f64();
    static const double lowest[] = {1, 0, -1e-3, 1e-7};
    power_trial t = new_power_trial(N, 4, EKILN_F32, 0.5);
    t.options.method = EKILN_POWER_ITERATION;
    number *a = new_numbers((size_t)4 * N * N);
    for (size_t item = 0; item < 4; item++) {
        double values[N];
        spread(values, N, 0, 1e3);
        values[N / 2] = 37 * lowest[item];
        pose_spectrum(&t, values, item, a + item * N * N);
    }
    run_power(&t, NULL, a);
    assert_refused(t.status, EKILN_NOT_FINITE, "matrix 2 has the eigenvalue -0.037");
    assert_true(t.report.iterated == 1 && !t.statuses[1] && !t.statuses[3]);
    assert_at_most(t.error, 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_exponent_meets_the_default_in_any_type),
        cmocka_unit_test(only_the_matrices_that_need_f64_get_it),
        cmocka_unit_test(the_iteration_finds_each_root),
        cmocka_unit_test(the_iteration_goes_on_in_f64),
        cmocka_unit_test(a_small_damping_counts_in_full),
        cmocka_unit_test(what_the_iteration_cannot_take_is_decomposed),
    };
    return RUN_ON_DEVICE(tests);
}
