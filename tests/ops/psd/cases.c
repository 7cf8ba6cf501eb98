/* Inputs that are known to break projections. */
#include "src/ops/psd/plan.h"
#include "tests/support/fixture.h"
#include "tests/support/workloads.h"

#include <float.h>

static double log_spaced(double from, double to, size_t i, size_t count)
{
    return from * pow(to / from, (double)i / (double)(count - 1));
}

static double *ones_plus_identity(size_t n, double ones, double identity)
{
    double *a = new_doubles(n * n);
    for (size_t i = 0; i < n * n; i++)
        a[i] = ones + (i % (n + 1) == 0 ? identity : 0);
    return a;
}

static void tiny_matrices_on_both_paths(void **state)
{
    (void)state;
    static const struct {
        size_t n;
        double a[9], truth[9];
    } cases[] = {
        {3, {3, 0, 0, 0, 0, 0, 0, 0, -1}, {3}},
        {2, {0, 2, 2, 0}, {1, 1, 1, 1}},
        {2, {1, 3, 3, 1}, {2, 2, 2, 2}},
        {1, {-4}, {0}},
        {1, {4}, {4}},
        {3, {0}, {0}},
        {0, {0}, {0}},
        {2, {0x1p-59, 0, 0, 0x1p-60}, {0x1p-59, 0, 0, 0x1p-60}},
        {2, {1e-7, 0, 0, -1}, {1e-7}},
    };
    const ekiln_precision highest =
        test_device.has_f64 ? EKILN_PRECISION_DOUBLE : EKILN_PRECISION_SINGLE;
    const double epsilon = test_device.has_f64 ? DBL_EPSILON : FLT_EPSILON;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int filtered = 0; filtered < 2; filtered++) {
            const size_t n = cases[i].n;
            psd_trial t = new_trial(n, widest_dtype(), 1e-8);
            t.options.precision = filtered ? highest : EKILN_PRECISION_AUTO;
            double *a = typed_copy(cases[i].a, n * n, true);
            double *result = run_trial(&t, NULL, a);
            assert_ok(t.status);
            judge_trial(&t, a, result, cases[i].truth);
            assert_at_most(t.error,
                           filtered ? t.bound : 4 * epsilon * distance(cases[i].truth, NULL, n));
            free(a);
            free(result);
        }
}

static void lanczos_breaks_down_on_a_hadamard_matrix(void **state)
{
    (void)state;
    double *a = new_doubles((size_t)256 * 256);
    for (unsigned i = 0; i < 256 * 256; i++)
        a[i] = __builtin_parity(i / 256 & i % 256) ? -1.0 / 16 : 1.0 / 16;
    psd_trial t = new_trial(256, EKILN_F32, 1e-5);
    assert_projects(&t, a);
    assert_at_most(fabs(t.report.spectrum_low + 1) + fabs(t.report.spectrum_high - 1), 1e-3);
}

/* Each scale draws other probes, so the tolerance is one that makes no close call. */
static void every_scale_gives_the_same_relative_error(void **state)
{
    (void)state;
    const double scales[] = {1, 1e-14, 1e-50, 1e40, 1e-300, 1e300};
    double first = 0;
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        double *a = gaussian_matrix(600, 1);
        scale_matrix(a, 600, scales[i]);
        psd_trial t = new_trial(600, EKILN_F64, 1.3e-4);
        assert_projects(&t, a);
        first = i ? first : t.error / t.bound;
        assert_at_most(fabs(t.error / t.bound - first), 0.1 * first);
    }
}

static void the_ends_of_f32_are_served(void **state)
{
    (void)state;
    /* Where subnormal numbers are flushed, f32 ends sooner, and smaller entries are a miss. */
    const double scales[] = {test_device.flushes_subnormals ? 1e-30 : 1e-34, 3e38};
    for (size_t i = 0; i < 2; i++) {
        double *a = gaussian_matrix(150, 1);
        scale_matrix(a, 150, scales[i]);
        psd_trial t = new_trial(150, EKILN_F32, 1e-4);
        assert_projects(&t, a);
    }
}

static void five_small_positives_are_not_lost(void **state)
{
    (void)state;
    skip_without_f64();
    double values[600];
    for (size_t i = 0; i < 600; i++)
        values[i] = i < 595 ? -log_spaced(1e-3, 1, i, 595) : 1e-4;
    psd_trial t = new_trial(600, EKILN_F64, 1e-5);
    t.tolerance.atol = 0;
    assert_projects(&t, matrix_with_spectrum(600, values, 1));
}

static void ten_positives_lie_beside_a_negative_bulk(void **state)
{
    (void)state;
    double values[600];
    for (size_t i = 0; i < 600; i++)
        values[i] = i < 590 ? -1 + 0.5 * (double)i / 589 : 0.1;
    psd_trial t = new_trial(600, EKILN_F32, 1e-3);
    assert_projects(&t, matrix_with_spectrum(600, values, 2));
}

static void magnitudes_span_eight_decades(void **state)
{
    (void)state;
    double values[600];
    uint64_t seed = 3;
    for (size_t i = 0; i < 600; i++)
        values[i] = copysign(log_spaced(1e-8, 1, i, 600), gaussian(&seed));
    psd_trial t = new_trial(600, EKILN_F32, 1e-5);
    assert_projects(&t, matrix_with_spectrum(600, values, 3));
}

/* These are too few for the sketch to notice, and lie where the first filter does worst. */
static void a_filter_that_misses_goes_on_from_its_sign(void **state)
{
    (void)state;
    double values[300];
    for (size_t i = 0; i < 300; i++)
        values[i] = (i % 2 ? 1 : -1) * (i < 8 ? 2e-4 : (double)i / 300);
    psd_trial t = new_trial(300, EKILN_F32, 1e-5);
    t.options.precision = EKILN_PRECISION_SINGLE;
    assert_projects(&t, matrix_with_spectrum(300, values, 3));
    assert_int_equal(t.report.attempts, 2);
    assert_int_equal(t.report.products, 3 * t.report.stages + 2);
}

static void the_workloads_meet_loose_and_tight_tolerances(void **state)
{
    (void)state;
    const size_t n = test_device.is_gpu ? 2100 : 260;
    for (size_t i = 0; i < WORKLOAD_KINDS * (test_device.has_f64 ? 2U : 1); i++) {
        const bool tight = i >= WORKLOAD_KINDS;
        psd_trial t = new_trial(n, tight ? EKILN_F64 : EKILN_F32, tight ? 1e-8 : 1e-3);
        assert_projects(&t, WORKLOADS[i % WORKLOAD_KINDS].make(n));
    }
}

static void one_huge_negative_hides_the_rest(void **state)
{
    (void)state;
    skip_without_f64();
    psd_trial t = new_trial(600, EKILN_F64, 1e-5);
    t.tolerance.atol = 0;
    assert_projects(&t, ones_plus_identity(600, -1, 1e-3));
}

static void both_sides_are_accurate(void **state)
{
    (void)state;
    skip_without_f64();
    double values[400];
    for (size_t i = 0; i < 400; i++)
        values[i] = i < 395 ? 0.1 + 0.9 * (double)i / 394 : -1e-3;
    psd_trial t = new_trial(400, EKILN_F64, 1e-3);
    t.tolerance.both_sides = true;
    assert_projects(&t, matrix_with_spectrum(400, values, 4));
    assert_at_most(t.error, 1e-3 * sqrt(5) * 1e-3);
}

static void a_radius_that_is_too_low_is_enlarged(void **state)
{
    (void)state;
    const size_t n = 2000;
    double *a = ones_plus_identity(n, 1, -1);
    double *truth = ones_plus_identity(n, 1 - 1.0 / (double)n, 0);
    psd_trial t = new_trial(n, EKILN_F32, 1e-3);
    t.options.deflation = false;
    ekiln_psd *plan = plan_for(&t);
    plan->radius_margin = 0.98;
    double *result = run_trial(&t, plan, a);
    assert_ok(t.status);
    judge_trial(&t, a, result, truth);
    assert_at_most(t.error, t.bound);
    assert_in_range(t.report.attempts, 2, 4);
    ekiln_psd_destroy(plan);
    free(a);
    free(truth);
    free(result);
}

static void definite_matrices_come_back_exactly(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        double values[200];
        for (size_t i = 0; i < 200; i++)
            values[i] = sign * log_spaced(0.1, 1, i, 200);
        double *a = matrix_with_spectrum(200, values, 5);
        psd_trial t = new_trial(200, widest_dtype(), 0);
        t.tolerance.atol = 0;
        double *result = run_trial(&t, NULL, a);
        assert_ok(t.status);
        assert_at_most(distance(result, sign > 0 ? a : NULL, 200), 0);
        assert_int_equal(t.report.attempts, 1);
        free(a);
        free(result);
    }
}

static void a_singular_negative_matrix_meets_the_default_bound(void **state)
{
    (void)state;
    for (size_t n = 60; n < 300; n += 140) {
        double values[200];
        for (size_t i = 0; i < n; i++)
            values[i] = i % 3 ? -log_spaced(0.01, 1, i, n) : 0;
        psd_trial t = new_trial(n, widest_dtype(), 1e-5);
        assert_projects(&t, matrix_with_spectrum(n, values, n));
    }
}

static void outliers_at_both_ends_are_deflated(void **state)
{
    (void)state;
    skip_without_f64();
    const size_t n = test_device.is_gpu ? 1500 : 500;
    double *a = gaussian_matrix(n, 6);
    /* The norm of the rest, and so its rounding, grows with the order. */
    plant_outliers(a, n, 10, 1000 * sqrt((double)n / 500), 7);
    /* Without deflation, rounding beside the outliers would swamp this bound. */
    psd_trial t = new_trial(n, EKILN_F64, 1e-8);
    t.options.precision = EKILN_PRECISION_SINGLE;
    assert_projects(&t, a);
    assert_int_equal(t.report.deflated, 10);
}

static void a_floor_is_projected_onto(void **state)
{
    (void)state;
    const double floors[] = {1e-2, 0.5, 5, -0.25};
    for (size_t i = 0; i < 8; i++) {
        const size_t n = i < 4 ? 20 : 130;
        psd_trial t = new_trial(n, EKILN_F32, 1e-4);
        t.tolerance.min_eigenvalue = floors[i % 4];
        assert_projects(&t, gaussian_matrix(n, i));
    }
}

static void a_floor_too_small_for_the_type_is_a_prompt_miss(void **state)
{
    (void)state;
    psd_trial t = new_trial(130, EKILN_F32, 1e-3);
    t.tolerance.min_eigenvalue = 1e-12;
    double *a = gaussian_matrix(130, 1);
    free(run_trial(&t, NULL, a));
    assert_refused(t.status, EKILN_MISSED, "smallest usable");
    t.tolerance.min_eigenvalue = strtod(strrchr(ekiln_last_error(), ' '), NULL);
    /* In f32 alone the exact solver gets a turn too, and rounds to some epsilons of the norm. */
    assert_int_equal(t.report.attempts, test_device.has_f64 ? 1 : 2);
    assert_at_most(t.tolerance.min_eigenvalue,
                   test_device.has_f64 ? 1e-5 : 3 * 10 * FLT_EPSILON * distance(a, NULL, 130));
    assert_projects(&t, a);
}

static void a_miss_writes_the_best_result(void **state)
{
    (void)state;
    psd_trial t = new_trial(130, EKILN_F32, 1e-6);
    t.options.precision = EKILN_PRECISION_HALF;
    double *a = gaussian_matrix(130, 1);
    double *result = run_trial(&t, NULL, a);
    assert_refused(t.status, EKILN_MISSED, "the bound is");
    assert_false(t.report.met);
    double *truth = reference_projection(a, 130, 0);
    assert_at_most(distance(result, truth, 130), 1e-3 * distance(truth, NULL, 130));
    assert_at_most(distance(result, truth, 130), PROMISE_SLACK * t.report.estimated_error);
    free(a);
    free(result);
    free(truth);
}

static void host_doubles_are_narrowed_without_f64(void **state)
{
    (void)state;
    ekiln_context *context = context_without(EKILN_FEATURE_F64);
    for (size_t n = 30; n < 300; n += 200) {
        psd_trial t = new_trial(n, EKILN_F64, 1e-5);
        t.context = context;
        double *a = gaussian_matrix(n, 1);
        plant_outliers(a, n, 2, 300, 2);
        scale_matrix(a, n, 1e200);
        assert_projects(&t, typed_copy(a, n * n, true));
        assert_true(t.report.narrowed);
        t.tolerance.rtol = 1e-10;
        t.options.flags = EKILN_ALLOW_NARROWING;
        free(run_trial(&t, NULL, a));
        assert_status(t.status, EKILN_MISSED);
        free(a);
    }
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_matrices_on_both_paths),
        cmocka_unit_test(lanczos_breaks_down_on_a_hadamard_matrix),
        cmocka_unit_test(every_scale_gives_the_same_relative_error),
        cmocka_unit_test(the_ends_of_f32_are_served),
        cmocka_unit_test(five_small_positives_are_not_lost),
        cmocka_unit_test(ten_positives_lie_beside_a_negative_bulk),
        cmocka_unit_test(magnitudes_span_eight_decades),
        cmocka_unit_test(a_filter_that_misses_goes_on_from_its_sign),
        cmocka_unit_test(the_workloads_meet_loose_and_tight_tolerances),
        cmocka_unit_test(one_huge_negative_hides_the_rest),
        cmocka_unit_test(both_sides_are_accurate),
        cmocka_unit_test(a_radius_that_is_too_low_is_enlarged),
        cmocka_unit_test(definite_matrices_come_back_exactly),
        cmocka_unit_test(a_singular_negative_matrix_meets_the_default_bound),
        cmocka_unit_test(outliers_at_both_ends_are_deflated),
        cmocka_unit_test(a_floor_is_projected_onto),
        cmocka_unit_test(a_floor_too_small_for_the_type_is_a_prompt_miss),
        cmocka_unit_test(a_miss_writes_the_best_result),
        cmocka_unit_test(host_doubles_are_narrowed_without_f64),
    };
    return RUN_ON_DEVICE(tests);
}
