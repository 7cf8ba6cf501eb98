/* Input that a Cholesky factorisation proves definite, and input that it must not. */
#include "tests/support/fixture.h"

/* Several blocks of the recursion, and a ragged last panel. */
enum {
    N = 403
};

/* From 1 down to `least`, and then `last`. */
static double *graded(double least, double last, int side)
{
    double values[N];
    for (size_t i = 0; i < N; i++)
        values[i] = side * (i + 1 < N ? pow(least, (double)i / (N - 2)) : last);
    return matrix_with_spectrum(N, values, 1);
}

static void assert_proved(psd_trial *t, double *a, int side)
{
    double *result = run_trial(t, NULL, a), *truth = reference_projection(a, N, 0);
    assert_ok(t->status);
    assert_int_equal(t->report.method, EKILN_PSD_CHOLESKY);
    assert_int_equal(t->report.products, 0);
    assert_at_most(distance(result, side > 0 ? a : NULL, N), 0);
    assert_at_most(distance(result, truth, N),
                   t->report.estimated_error + 1e-14 * distance(a, NULL, N));
    free(a);
    free(result);
    free(truth);
}

static void ill_conditioned_matrices_come_back_exactly(void **state)
{
    (void)state;
    skip_without_f64();
    for (int side = -1; side <= 1; side += 2) {
        psd_trial t = new_trial(N, EKILN_F64, EKILN_DEFAULT_RTOL);
        t.tolerance.both_sides = true;
        t.options.triangle = side > 0 ? EKILN_UPPER : EKILN_LOWER;
        assert_proved(&t, graded(1e-11, 1, side), side);
        assert_at_most(t.report.estimated_error, 0);
    }
}

static void a_singular_matrix_is_within_the_bound(void **state)
{
    (void)state;
    psd_trial t = new_trial(N, EKILN_F32, 1e-3);
    assert_proved(&t, graded(1e-20, 0, 1), 1);
    assert_int_equal(t.report.precision, EKILN_PRECISION_SINGLE);
    skip_without_f64();
    t = new_trial(N, EKILN_F64, EKILN_DEFAULT_RTOL);
    assert_proved(&t, graded(1e-20, 0, 1), 1);
}

/* Neither the diagonal nor the sketch shows it. */
static void one_eigenvalue_on_the_other_side_is_not_missed(void **state)
{
    (void)state;
    for (int side = -1; side <= 1; side += 2) {
        psd_trial t = new_trial(N, widest_dtype(), 1e-5);
        t.tolerance.atol = 1e-5;
        assert_projects(&t, graded(1e-2, -2e-4, side));
        assert_int_not_equal(t.report.method, EKILN_PSD_CHOLESKY);
    }
}

static void halves_prove_it_by_their_filter(void **state)
{
    (void)state;
    psd_trial t = new_trial(N, EKILN_F32, 1e-3);
    t.options.precision = EKILN_PRECISION_HALF;
    double *a = graded(0.2, 1, -1), *result = run_trial(&t, NULL, a);
    assert_ok(t.status);
    assert_int_equal(t.report.method, EKILN_PSD_FILTER);
    assert_at_most(distance(result, NULL, N), 0);
    free(a);
    free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ill_conditioned_matrices_come_back_exactly),
        cmocka_unit_test(a_singular_matrix_is_within_the_bound),
        cmocka_unit_test(one_eigenvalue_on_the_other_side_is_not_missed),
        cmocka_unit_test(halves_prove_it_by_their_filter),
    };
    return RUN_ON_DEVICE(tests);
}
