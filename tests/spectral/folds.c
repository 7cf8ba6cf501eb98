/* Folding spectra that lie mostly on one side of 0. */
#include "src/spectral/fold.h"
#include "tests/support/fixture.h"

static void folds_keep_signs_and_widen_the_gap(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t folded = 0;
    for (size_t trial = 0; trial < 200; trial++) {
        const double side = trial % 2 ? 1 : -1, short_end = -side * pow(10, -4 * uniform(&seed));
        const double ceiling = pow(30, uniform(&seed)), gap = pow(10, -1 - 7 * uniform(&seed));
        const ek_folds folds = ek_folds_for(short_end, ceiling, gap, 1.001, 1e-6);
        if (folds.count == 0)
            continue;
        folded++;
        for (size_t i = 0; i <= 1000; i++) {
            const double x = short_end + (side * ceiling - short_end) * (double)i / 1000;
            const double image = ek_folds_apply(&folds, x);
            assert_true(x * image > 0 && fabs(image) <= 1);
        }
        assert_at_most(pow(1.7, folds.count) * gap, fabs(ek_folds_apply(&folds, side * gap)));
        assert_true(short_end * ek_folds_apply(&folds, 10 * short_end) > 0);
    }
    assert_in_range(folded, 50, 200);
}

enum {
    N = 300
};

/* Magnitudes fall as 1 / i^2. From `first_negative` on, every other eigenvalue is negative. */
static double *power_law(size_t order, size_t first_negative)
{
    double values[N];
    for (size_t i = 0; i < order; i++)
        values[i] = (i >= first_negative && i % 2 ? -1 : 1) / pow((double)i + 1, 2);
    return matrix_with_spectrum(order, values, 3);
}

static psd_trial filter_trial(void)
{
    psd_trial t = new_trial(N, EKILN_F32, 2e-5);
    t.options.engine = EKILN_ENGINE_TILED;
    t.options.deflation = false;
    return t;
}

static void a_lopsided_spectrum_takes_fewer_products(void **state)
{
    (void)state;
    psd_trial even = filter_trial(), lopsided = filter_trial();
    assert_projects(&even, power_law(N, 0));
    assert_projects(&lopsided, power_law(N, 30));
    assert_in_range(lopsided.report.products, 1, even.report.products - 4);
}

/* One probe of signs is orthogonal to (1, 1) or to (1, -1). */
static void eigenvalues_that_the_sketch_misses_keep_their_signs(void **state)
{
    (void)state;
    const double hidden[] = {1.03, 1.04, 1.05, 1.06, 1.08, 3, -0.3};
    double *rest = power_law(N - 2, 30);
    for (size_t trial = 0; trial < 2 * sizeof hidden / sizeof *hidden; trial++) {
        double *a = new_doubles((size_t)N * N);
        for (size_t i = 0; i < N - 2; i++)
            memcpy(a + (i + 2) * N + 2, rest + i * (N - 2), (N - 2) * sizeof *a);
        a[0] = a[N + 1] = hidden[trial / 2] / 2;
        a[1] = a[N] = trial % 2 ? a[0] : -a[0];
        psd_trial t = filter_trial();
        t.options.sketch_probes = 1;
        t.options.sketch_steps = 6;
        assert_projects(&t, a);
    }
    free(rest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_keep_signs_and_widen_the_gap),
        cmocka_unit_test(a_lopsided_spectrum_takes_fewer_products),
        cmocka_unit_test(eigenvalues_that_the_sketch_misses_keep_their_signs),
    };
    return RUN_ON_DEVICE(tests);
}
