/* Real matrices from EIGENKILN_TEST_DATA, and one as large as EIGENKILN_TEST_ORDER asks. */
#include "src/cli/files.h"
#include "tests/support/fixture.h"

#include <glob.h>
#include <lapacke.h>

static void project_at_three_tolerances(const char *name)
{
    array file;
    assert_true(load_array(data_path("mtx", name), NULL, &file));
    const size_t n = file.shape[0];
    double *truth = reference_projection(file.data, n, 0);
    const double rtols[] = {1e-3, 1e-5, 1e-9};
    for (size_t i = 0; i < (test_device.has_f64 ? 3 : 2); i++) {
        psd_trial t = new_trial(n, EKILN_F64, rtols[i]);
        double *result = run_trial(&t, NULL, file.data);
        judge_trial(&t, file.data, result, truth);
        print_message("%s, rtol %.0e: %.2f of the bound; %s, %u stages, %u attempts, %u deflated\n",
                      name, rtols[i], t.error / t.bound, ekiln_precision_name(t.report.precision),
                      t.report.stages, t.report.attempts, t.report.deflated);
        free(result);
        assert_ok(t.status);
        assert_at_most(t.error, t.bound);
    }
    free(truth);
    free(file.data);
}

static void small_symmetric_files(void **state)
{
    (void)state;
    const char *names[] = {"fmt_array_symmetric_hilbert10.mtx", "494_bus.mtx",
                           "reorientation_1.mtx", "dwt_992.mtx", "G51.mtx"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        project_at_three_tolerances(names[i]);
}

static void large_symmetric_files(void **state)
{
    (void)state;
    const char *names[] = {"bcspwr06.mtx",     "hangGlider_2.mtx", "bcsstk13.mtx",
                           "qpcboei1_kkt.mtx", "zenios.mtx",       "bcspwr10.mtx",
                           "cvxqp1_m_kkt.mtx"};
    if (!test_device.is_gpu)
        skip();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        project_at_three_tolerances(names[i]);
}

static void floored_correlation_matrices_factorise(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(data_path("corr", "*.npy"), 0, NULL, &found), 0);
    for (size_t i = 0; i < 2 * found.gl_pathc; i++) {
        array file;
        assert_true(load_array(found.gl_pathv[i / 2], NULL, &file));
        const int n = (int)file.shape[0];
        psd_trial t = new_trial(file.shape[0], i % 2 ? EKILN_F32 : EKILN_F64, 1e-5);
        t.tolerance.min_eigenvalue = 1e-4;
        double *result = run_trial(&t, NULL, file.data);
        assert_int_equal(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, result, n), 0);
        if (i % 2 == 0)
            assert_ok(t.status);
        free(result);
        free(file.data);
    }
    globfree(&found);
}

/* The cosine transform, which takes a symmetric circulant's first row to its eigenvalues and back.
 */
static double *cosine_transform(const double *x, size_t n)
{
    double *cosines = new_doubles(n);
    double *out = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        cosines[i] = cos(2 * M_PI * (double)i / (double)n) / sqrt((double)n);
    for (size_t k = 0; k <= n / 2; k++) {
        for (size_t j = 0, at = 0; j < n; j++, at = at + k < n ? at + k : at + k - n)
            out[k] += x[j] * cosines[at];
        out[(n - k) % n] = out[k];
    }
    free(cosines);
    return out;
}

static void a_circulant_of_any_order(void **state)
{
    (void)state;
    const size_t n = size_from_environment("EIGENKILN_TEST_ORDER", 701);
    uint64_t seed = 1;
    double *row = new_doubles(n);
    for (size_t j = 0; j <= n / 2; j++)
        row[j] = row[(n - j) % n] = (float)gaussian(&seed);
    double *values = cosine_transform(row, n);
    for (size_t k = 0; k < n; k++)
        values[k] = fmax(0, values[k]);
    double *truth = cosine_transform(values, n);
    float *a = (float *)new_doubles(n * n / 2);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            a[i * n + j] = (float)row[i - j];

    psd_trial t = new_trial(n, EKILN_F32, 1e-3);
    ekiln_psd *plan = plan_for(&t);
    assert_ok(ekiln_psd_run_host(plan, NULL, a, n, a, n, &t.tolerance, &t.report));
    double squares = 0;
    double norm = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            const double wanted = truth[i > j ? i - j : j - i];
            squares += (a[i * n + j] - wanted) * (a[i * n + j] - wanted);
            norm += wanted * wanted;
        }
    print_message("order %zu: relative error %.2e; %s, %u products in %.0f ms\n", n,
                  sqrt(squares / norm), ekiln_precision_name(t.report.precision), t.report.products,
                  t.report.filter_ms);
    assert_at_most(sqrt(squares / norm), 1e-3);
    ekiln_psd_destroy(plan);
    free(row);
    free(values);
    free(truth);
    free(a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_symmetric_files),
        cmocka_unit_test(large_symmetric_files),
        cmocka_unit_test(floored_correlation_matrices_factorise),
        cmocka_unit_test(a_circulant_of_any_order),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return RUN_ON_DEVICE(tests);
}
