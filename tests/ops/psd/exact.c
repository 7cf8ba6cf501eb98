/* The exact solver above Jacobi's orders. */
#include "tests/support/fixture.h"

#include <float.h>

enum {
    N = 150
};

static psd_trial exact_trial(size_t order, ekiln_dtype dtype, double rtol)
{
    psd_trial t = new_trial(order, dtype, rtol);
    t.options.precision = EKILN_PRECISION_EXACT;
    return t;
}

static double *with_signs(size_t n, double even, double odd)
{
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = (i % 2 ? odd : even) * (double)(i + 1);
    double *a = matrix_with_spectrum(n, values, n);
    free(values);
    return a;
}

static void either_part_may_be_the_smaller(void **state)
{
    (void)state;
    for (unsigned variant = 0; variant < 8; variant++) {
        const bool f64 = variant & 1;
        if (f64 && !test_device.has_f64)
            continue;
        psd_trial t = exact_trial(N, (ekiln_dtype)f64,
                                  f64                   ? 1e-12
                                  : test_device.has_f64 ? 1e-6
                                                        : 1e-5);
        t.tolerance.min_eigenvalue = variant & 4 ? 0.5 : 0;
        double *a = with_signs(N, variant & 2 ? 3 : 0.3, -1);
        const double lapack_error = 20 * DBL_EPSILON * distance(a, NULL, N);
        assert_projects(&t, a);
        assert_int_equal(t.report.precision, EKILN_PRECISION_EXACT);
        assert_at_most(t.error, 4 * t.report.estimated_error + lapack_error);
        /* Or the bound alone would have implied that. */
        assert_at_most(4 * t.report.estimated_error + lapack_error, t.bound);
    }
}

static void a_definite_matrix_comes_back_exactly(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        psd_trial t = exact_trial(N, EKILN_F32, 0);
        t.tolerance.atol = 0;
        double *a = with_signs(N, sign, sign);
        double *result = run_trial(&t, NULL, a);
        assert_ok(t.status);
        assert_at_most(distance(result, sign > 0 ? a : NULL, N), 0);
        free(result);
        free(a);
    }
}

static void a_singular_negative_matrix_meets_the_default_atol(void **state)
{
    (void)state;
    skip_without_f64();
    const size_t n = test_device.is_gpu ? 1500 : N;
    psd_trial t = new_trial(n, EKILN_F64, 1e-5);
    t.options.engine = EKILN_ENGINE_AUTO;
    assert_projects(&t, with_signs(n, 0, -1));
    assert_int_equal(t.report.precision, EKILN_PRECISION_EXACT);
}

static void only_entries_can_overflow(void **state)
{
    (void)state;
    double *a = new_doubles((size_t)N * N);
    for (size_t i = 0; i < (size_t)N * N; i++)
        a[i] = i % (N + 1) ? 1e38 : 0;
    psd_trial t = exact_trial(N, EKILN_F32, 1e-5);
    assert_projects(&t, a);

    static float huge[N][N] = {{3e38F, 3e38F}, {3e38F, -3e38F}};
    ekiln_psd *plan = plan_for(&t);
    assert_refused(ekiln_psd_run_host(plan, NULL, huge, N, huge, N, NULL, NULL), EKILN_NOT_FINITE,
                   "overflows");
    ekiln_psd_destroy(plan);
}

static void it_runs_in_f32_without_f64(void **state)
{
    (void)state;
    psd_trial t = exact_trial(N, EKILN_F64, 1e-5);
    t.context = context_without(EKILN_FEATURE_F64);
    assert_projects(&t, gaussian_matrix(N, 1));
    assert_at_most(t.error, 2 * t.report.estimated_error);
    ekiln_context_destroy(t.context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_part_may_be_the_smaller),
        cmocka_unit_test(a_definite_matrix_comes_back_exactly),
        cmocka_unit_test(a_singular_negative_matrix_meets_the_default_atol),
        cmocka_unit_test(only_entries_can_overflow),
        cmocka_unit_test(it_runs_in_f32_without_f64),
    };
    return RUN_ON_DEVICE(tests);
}
