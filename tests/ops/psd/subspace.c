/* The warm subspace path, on matrices that change slowly and have few eigenvalues on one side. */
#include "tests/support/costs.h"

#include <cblas.h>

enum {
    RANK = 9,
    SETTLING_RUNS = 5
};

typedef struct series {
    psd_trial t;
    ekiln_psd *plan;
    size_t n;
    double *a;
    uint64_t seed;
} series;

/* With `side` 1, RANK eigenvalues are negative. The first others thin out towards 0, as a solver's
 * do. */
static series start(ekiln_dtype dtype, double rtol, int side)
{
    const size_t n = 380;
    series s = {new_trial(n, dtype, rtol), .n = n, .seed = 1};
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = side * (i < RANK ? -pow(0.4, (double)i)
                                     : 0.1 * pow((double)(i + 1 - RANK) / (double)n, 0.6));
    s.a = matrix_with_spectrum(n, values, 1);
    free(values);
    s.t.context = context_without_latency(dtype == EKILN_F32 ? EKILN_FEATURE_F64 : 0);
    s.t.options.engine = EKILN_ENGINE_TILED;
    s.t.options.warm_start = true;
    s.t.tolerance.both_sides = true;
    s.plan = plan_for(&s.t);
    return s;
}

static void end(const series *s)
{
    ekiln_psd_destroy(s->plan);
    ekiln_context_destroy(s->t.context);
    free(s->a);
}

/* Moves the matrix by about this part of its norm, and returns the method. */
static ekiln_psd_method step(series *s, double change)
{
    double *noise = gaussian_matrix(s->n, ++s->seed);
    const double weight = change * distance(s->a, NULL, s->n) / distance(noise, NULL, s->n);
    cblas_daxpy((int)(s->n * s->n), weight, noise, 1, s->a, 1);
    double *result = run_trial(&s->t, s->plan, s->a);
    double *truth = reference_projection(s->a, s->n, s->t.tolerance.min_eigenvalue);
    assert_ok(s->t.status);
    judge_trial(&s->t, s->a, result, truth);
    assert_at_most(s->t.error, s->t.bound);
    assert_at_most(s->t.report.error_bound, 1.01 * s->t.bound);
    if (s->t.report.method == EKILN_PSD_SUBSPACE)
        assert_at_most(s->t.error, s->t.report.estimated_error);
    free(noise);
    free(result);
    free(truth);
    return s->t.report.method;
}

static void settle(series *s, double change)
{
    for (int runs = 1; step(s, change) != EKILN_PSD_SUBSPACE; runs++)
        assert_in_range(runs, 1, SETTLING_RUNS);
    assert_int_equal(step(s, change), EKILN_PSD_SUBSPACE);
}

static void either_side_is_followed(void **state)
{
    (void)state;
    skip_without_f64();
    for (int side = -1; side <= 1; side += 2) {
        series s = start(EKILN_F64, side > 0 ? 1e-9 : 1e-6, side);
        settle(&s, 1e-5);
        assert_int_equal(s.t.report.deflated, RANK);
        assert_int_equal(s.t.report.products, 0);
        scale_matrix(s.a, s.n, 3e100);
        assert_int_equal(step(&s, 1e-5), EKILN_PSD_SUBSPACE);
        ekiln_psd_reset(s.plan);
        assert_int_not_equal(step(&s, 1e-5), EKILN_PSD_SUBSPACE);
        end(&s);
    }
}

static void it_works_without_f64_and_with_a_floor(void **state)
{
    (void)state;
    series s = start(EKILN_F32, 1e-4, 1);
    s.t.tolerance.min_eigenvalue = 5e-4;
    settle(&s, 1e-4);
    assert_int_equal(s.t.report.precision, EKILN_PRECISION_SINGLE);
    end(&s);
}

/* An eigenvector from the bulk is orthogonal to the block, which therefore converges as before. */
static void a_hidden_eigenvalue_is_found_in_the_same_run(void **state)
{
    (void)state;
    skip_without_f64();
    const double hidden[] = {-1e-3, -1e-5};
    for (size_t i = 0; i < 2; i++) {
        series s = start(EKILN_F64, 1e-6, 1);
        settle(&s, 0);
        /* The filter then has too low a degree to find it by luck. */
        for (int runs = 0; s.t.report.stages > 2; runs++) {
            assert_in_range(runs, 0, 10);
            assert_int_equal(step(&s, 0), EKILN_PSD_SUBSPACE);
        }
        double *values = new_doubles(s.n);
        const size_t middle = s.n / 2;
        values[middle] = hidden[i] - 0.1 * pow((double)(middle + 1 - RANK) / (double)s.n, 0.6);
        double *move = matrix_with_spectrum(s.n, values, 1);
        cblas_daxpy((int)(s.n * s.n), 1, move, 1, s.a, 1);
        assert_int_not_equal(step(&s, 0), EKILN_PSD_SUBSPACE);
        settle(&s, 1e-6);
        assert_int_equal(s.t.report.deflated, RANK + 1);
        free(values);
        free(move);
        end(&s);
    }
}

static void sudden_changes_are_right_and_soon_followed_again(void **state)
{
    (void)state;
    series s = start(widest_dtype(), test_device.has_f64 ? 1e-7 : 1e-4, 1);
    assert_ok(ekiln_psd_prepare(s.plan, EKILN_PRECISION_AUTO));
    const uint64_t programs = programs_in(s.t.context);
    settle(&s, 1e-5);
    const uint64_t held = s.t.report.workspace_bytes;
    double *values = new_doubles(s.n);
    for (size_t i = 0; i < 14; i++)
        values[i] = -2;
    double *move = matrix_with_spectrum(s.n, values, 2);
    cblas_daxpy((int)(s.n * s.n), 1, move, 1, s.a, 1);
    free(values);
    free(move);
    settle(&s, 1e-5);
    assert_in_range(s.t.report.deflated, RANK + 12, RANK + 14);
    assert_int_not_equal(step(&s, 10), EKILN_PSD_SUBSPACE);
    assert_int_equal(s.t.report.workspace_bytes, held);
    assert_int_equal(programs_in(s.t.context), programs);
    end(&s);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_side_is_followed),
        cmocka_unit_test(it_works_without_f64_and_with_a_floor),
        cmocka_unit_test(a_hidden_eigenvalue_is_found_in_the_same_run),
        cmocka_unit_test(sudden_changes_are_right_and_soon_followed_again),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return RUN_ON_DEVICE(tests);
}
