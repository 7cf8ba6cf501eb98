/* What a projection gives with its default options, on every route. */
#include "tests/support/fixture.h"

static psd_trial default_trial(size_t order, ekiln_dtype dtype)
{
    psd_trial t = new_trial(order, dtype, EKILN_DEFAULT_RTOL);
    t.options.engine = EKILN_ENGINE_AUTO;
    return t;
}

static void a_graded_covariance_keeps_its_variances(void **state)
{
    (void)state;
    skip_without_f64();
    const size_t n = 200;
    double *a = new_doubles(n * n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            for (int k = 1; k <= 50; k++)
                a[i * n + j] += pow(1e-4, (double)(i + j) / 199) / 50 *
                                (cos(0.7 * (double)(i + 1) * k) * cos(0.7 * (double)(j + 1) * k));
    for (ekiln_engine engine = EKILN_ENGINE_AUTO; engine <= EKILN_ENGINE_TILED; engine += 2) {
        psd_trial t = default_trial(n, EKILN_F64);
        t.options.engine = engine;
        double *p = run_trial(&t, NULL, a);
        assert_ok(t.status);
        for (size_t i = 0; i < n * n; i += n + 1)
            assert_at_most(fabs(p[i] / a[i] - 1), 1e-3);
        free(p);
    }
    free(a);
}

static void a_singular_matrix_stays_semidefinite(void **state)
{
    (void)state;
    skip_without_f64();
    const size_t n = 200;
    double *a = new_doubles(n * n);
    for (size_t i = 0; i < n * n; i++)
        a[i] = i / n % 3 == i % n % 3;
    psd_trial t = default_trial(n, EKILN_F64);
    double *p = run_trial(&t, NULL, a);
    assert_ok(t.status);
    assert_at_most(distance(p, a, n), 1e-12 * distance(a, NULL, n));
    free(p);
    free(a);
}

typedef enum route {
    SINGLE,
    BATCH,
    CONES,
    ROUTES
} route;

/* Projects f32 `a` alone, or twice over, and returns the true error of the last result. */
static double project_by(route way, psd_trial *t, double *a, double *norm)
{
    const size_t n = t->options.order;
    const size_t count = way == SINGLE ? 1 : 2;
    const size_t size = way == CONES ? n * (n + 1) / 2 : n * n;
    float *x = calloc(count * size, sizeof *x);
    for (size_t i = 0, at = 0; i < count * n * n; i++) {
        const size_t row = i / n % n, col = i % n;
        const double factor = way == CONES && row != col ? sqrt(2) : 1;
        if (col <= row || way != CONES)
            x[at++] = (float)(a[row * n + col] * factor);
    }
    for (size_t i = 0; i < n * n; i++) {
        const size_t far = i / n > i % n ? i / n : i % n, near = i / n + i % n - far;
        a[i] = way == CONES ? x[far * (far + 1) / 2 + near] / (far == near ? 1 : sqrt(2)) : x[i];
    }
    ekiln_psd *plan = NULL;
    t->options.batch = count;
    const ekiln_cones cones = {sizeof cones, (size_t[]){n, n}, 2, 2 * size, EKILN_PACKED_UPPER};
    assert_ok(way == CONES ? ekiln_psd_create_cones(t->context, &t->options, &cones, &plan)
                           : ekiln_psd_create(t->context, &t->options, &plan));
    t->status = ekiln_psd_run_host(plan, NULL, x, n, x, n, &t->tolerance, &t->report);
    ekiln_psd_destroy(plan);

    double *truth = reference_projection(a, n, t->tolerance.min_eigenvalue);
    double error = 0;
    for (size_t row = 0, at = (count - 1) * size; row < n; row++)
        for (size_t col = 0; col < (way == CONES ? row + 1 : n); col++)
            error = hypot(error, x[at++] - truth[row * n + col] *
                                               (way == CONES && row != col ? sqrt(2) : 1));
    *norm = distance(truth, NULL, n);
    free(truth);
    free(x);
    free(a);
    return error;
}

static const size_t ORDERS[] = {16, 70};

static void the_default_atol_does_not_end_a_run_that_can_meet_rtol(void **state)
{
    (void)state;
    skip_without_f64();
    for (size_t i = 0; i < (size_t)2 * ROUTES; i++) {
        psd_trial t = default_trial(ORDERS[i % 2], EKILN_F32);
        double *a = gaussian_matrix(t.options.order, i);
        a[0] = -1e7;
        double norm = 0;
        const double error = project_by((route)(i / 2), &t, a, &norm);
        assert_ok(t.status);
        assert_at_most(error, 1e-5 * norm);
        /* It is still the level below which no miss is reported. */
        assert_at_most(10, t.report.error_bound);
    }
}

static void results_near_underflow_are_right_or_missed(void **state)
{
    (void)state;
    const double scales[] = {1e-43, 1e-40, 1e-37, 1e-28};
    for (size_t i = 0; i < (size_t)8 * ROUTES; i++) {
        psd_trial t = default_trial(ORDERS[i % 2], EKILN_F32);
        const double scale = scales[i / 2 % 4];
        double *a = gaussian_matrix(t.options.order, i);
        scale_matrix(a, t.options.order, scale);
        double norm = 0;
        const double error = project_by((route)(i / 8), &t, a, &norm);
        if (t.status == EKILN_OK || scale > (keeps_subnormals() ? 1e-38 : 1e-30)) {
            assert_ok(t.status);
            assert_at_most(error, 1e-5 * norm);
        } else {
            assert_refused(t.status, EKILN_MISSED, "underflow");
        }
    }
}

static void a_floor_is_kept_or_missed_however_small(void **state)
{
    (void)state;
    const double cases[][2] = {{1e-36, 2e-39}, {1, 2e-39}, {1, 1e-60}, {1e30, 1e-30}, {0, 1e-60}};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        const size_t n = ORDERS[i % 2];
        psd_trial t = default_trial(n, EKILN_F32);
        t.tolerance.min_eigenvalue = cases[i / 2][1];
        double *a = new_doubles(n * n);
        for (size_t k = 0; k < n; k++)
            a[k * (n + 1)] = (double[]){1, -1, 2, -2}[k % 4] * cases[i / 2][0];
        double *p = run_trial(&t, NULL, a);
        for (size_t k = 0; k < n && t.status == EKILN_OK; k++)
            assert_at_most(fabs(p[k * (n + 1)] - fmax(a[k * (n + 1)], cases[i / 2][1])),
                           cases[i / 2][1] / 2);
        assert_true(t.status == EKILN_OK || i >= 2 || !keeps_subnormals());
        free(p);
        free(a);
    }
}

static void doubles_are_narrowed_only_on_request(void **state)
{
    (void)state;
    psd_trial t = default_trial(16, EKILN_F64);
    t.context = context_without(EKILN_FEATURE_F64);
    double a[256] = {1.7e308, 1.7e308, [16] = 1.7e308, -1.7e308};
    ekiln_psd *plan = plan_for(&t);
    assert_refused(ekiln_psd_run_host(plan, NULL, a, 16, a, 16, NULL, NULL), EKILN_UNSUPPORTED,
                   "EKILN_ALLOW_NARROWING");
    t.tolerance.rtol = 1e-9;
    assert_refused(ekiln_psd_run_host(plan, NULL, a, 16, a, 16, &t.tolerance, NULL),
                   EKILN_UNSUPPORTED, "rtol of 1e-6");
    t.tolerance.rtol = 1e-4;
    assert_refused(ekiln_psd_run_host(plan, NULL, a, 16, a, 16, &t.tolerance, NULL),
                   EKILN_NOT_FINITE, "overflows");
    assert_true(a[0] == 1.7e308);
    ekiln_psd_destroy(plan);
    assert_projects(&t, gaussian_matrix(16, 1));
    t.tolerance.rtol = EKILN_DEFAULT_RTOL;
    t.options.flags = EKILN_ALLOW_NARROWING;
    assert_projects(&t, gaussian_matrix(16, 1));
    assert_true(t.report.narrowed);
    ekiln_context_destroy(t.context);
}

/* As one cone it takes the batched filter first, and as a matrix it does not. */
static void one_hard_input_does_not_slow_a_warm_plan_for_ever(void **state)
{
    (void)state;
    skip_without_f64();
    enum {
        N = 65,
        PACKED = N * (N + 1) / 2
    };
    static double easy[N * N], hard[N * N], out[N * N];
    for (int cone = 0; cone < 2; cone++) {
        psd_trial t = new_trial(N, EKILN_F64, 1e-2);
        t.options.engine = EKILN_ENGINE_TILED;
        t.options.warm_start = t.tolerance.both_sides = true;
        memset(hard, 0, sizeof hard);
        for (int i = 0; i < N * N; i++)
            easy[i] = sin((double)i * i);
        for (int i = 0; i < N; i++)
            hard[cone ? i * N - i * (i - 1) / 2 : i * (N + 1)] = i ? 1 : -1e-6;
        ekiln_psd *plan = NULL;
        const ekiln_cones cones = {sizeof cones, &t.options.order, 1, PACKED};
        assert_ok(cone ? ekiln_psd_create_cones(t.context, &t.options, &cones, &plan)
                       : ekiln_psd_create(t.context, &t.options, &plan));
        ekiln_psd_report first = t.report;
        assert_ok(ekiln_psd_run_host(plan, NULL, easy, N, out, N, &t.tolerance, &first));
        assert_ok(ekiln_psd_run_host(plan, NULL, hard, N, out, N, &t.tolerance, &t.report));
        assert_true(t.report.attempts > (unsigned)cone && t.report.products > first.products);
        for (int i = 0; i < 31; i++)
            assert_ok(ekiln_psd_run_host(plan, NULL, easy, N, out, N, &t.tolerance, &t.report));
        assert_int_equal(t.report.precision, first.precision);
        assert_int_equal(t.report.products, first.products);
        ekiln_psd_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graded_covariance_keeps_its_variances),
        cmocka_unit_test(a_singular_matrix_stays_semidefinite),
        cmocka_unit_test(the_default_atol_does_not_end_a_run_that_can_meet_rtol),
        cmocka_unit_test(results_near_underflow_are_right_or_missed),
        cmocka_unit_test(a_floor_is_kept_or_missed_however_small),
        cmocka_unit_test(doubles_are_narrowed_only_on_request),
        cmocka_unit_test(one_hard_input_does_not_slow_a_warm_plan_for_ever),
    };
    return RUN_ON_DEVICE(tests);
}
