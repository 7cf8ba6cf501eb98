/* The polar decomposition of seeded hard matrices, against LAPACK in f64. */
#include "tests/kernelgen/emulation.h"
#include "tests/lapack/hard_matrices.h"
#include "tests/ops/polar/trial.h"

/* Matrix i is of the family `first` + i, counted round. */
static double *families_from(const polar_trial *t, size_t first)
{
    const ekiln_polar_options *o = &t->options;
    const size_t entries = o->rows * o->columns;
    const ek_factor_shape shape = {false, (kg_type)o->dtype, o->rows, o->columns};
    double *a = new_doubles(o->batch * entries);
    for (size_t item = 0; item < o->batch; item++) {
        double *own = family_matrix(&shape, (int)((first + item) % FAMILIES), first + item);
        memcpy(a + item * entries, own, entries * sizeof *a);
        free(own);
    }
    return a;
}

static void small_matrices_meet_the_defaults(void **state)
{
    (void)state;
    const struct {
        ekiln_dtype dtype;
        size_t rows, columns;
    } cases[] = {{EKILN_F32, 3, 3}, {EKILN_F32, 4, 2}, {widest_dtype(), 4, 4}, {EKILN_F32, 8, 8}};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        polar_trial t = polar_trial_of(cases[i / 2].dtype, cases[i / 2].rows, cases[i / 2].columns,
                                       (size_t)100 * FAMILIES);
        t.options.rotation = i % 2 && t.options.rows == t.options.columns;
        assert_all_polar(&t, families_from(&t, i * t.options.batch));
    }
}

static void large_matrices_meet_each_tolerance(void **state)
{
    (void)state;
    const struct {
        ekiln_dtype dtype;
        size_t rows, columns;
        double rtol;
    } cases[] = {{EKILN_F32, 90, 90, EKILN_DEFAULT_RTOL},
                 {EKILN_F32, 70, 200, EKILN_DEFAULT_RTOL},
                 {EKILN_F32, 200, 70, 1e-2},
                 {widest_dtype(), 200, 70, EKILN_DEFAULT_RTOL}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (size_t family = 0; family <= FAMILIES; family++) {
            /* Each alone, and then all in one batch. */
            polar_trial t = polar_trial_of(cases[i].dtype, cases[i].rows, cases[i].columns,
                                           family < FAMILIES ? 1 : FAMILIES);
            t.options.rtol = cases[i].rtol;
            assert_all_polar(&t, families_from(&t, family));
        }
}

/* Rounding fills a null space, unless its zeros are exact. */
static void the_filter_alone_serves_dense_matrices(void **state)
{
    (void)state;
    for (size_t i = 0; i < (size_t)4 * WILKINSON; i++) {
        polar_trial t = polar_trial_of(i % 2 ? widest_dtype() : EKILN_F32, i & 2 ? 200 : 70, 70, 1);
        t.options.method = EKILN_POLAR_FILTER;
        assert_all_polar(&t, families_from(&t, i / 4));
    }
}

/* Sums of equal terms round the same way at every step. */
static void long_columns_of_signs_keep_their_accuracy(void **state)
{
    (void)state;
    static const size_t shapes[][3] = {{192064, 4, 2}, {1000000, 1, 1}, {9024, 4, 3}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const size_t n = shapes[i][1];
        polar_trial t = polar_trial_of(EKILN_F32, shapes[i][0], n, shapes[i][2]);
        t.options.method = EKILN_POLAR_FILTER;
        double *a = gaussian_input(&t, 1);
        for (size_t at = 0; at < shapes[i][0] * n * shapes[i][2]; at++)
            a[at] = at / n >> at % n & 1 ? -1 : 1;
        assert_all_polar(&t, a);
    }
}

/* On equal entries, rounding grows with the order itself. It passes the default near order 1000,
 * and a tighter rtol stands in for that. */
static void matrices_of_equal_entries_are_refined(void **state)
{
    (void)state;
    const size_t n = 400;
    polar_trial t = polar_trial_of(EKILN_F32, n, n, 2);
    t.options.rtol = 4e-6;
    t.options.method = EKILN_POLAR_DENSE_SVD;
    double *a = gaussian_input(&t, 1);
    for (size_t at = 0; at < n * n; at++)
        a[n * n + at] = 1 + (at % (n + 1) == 0);
    assert_all_polar(&t, a);
}

static void steps_are_stable_in_halves(void **state)
{
    (void)state;
    for (size_t rows = 70; rows <= 210; rows += 140) {
        polar_trial t = steps_trial_of(EKILN_BF16, rows, 70, ZERO, 5);
        run_polar(&t, families_from(&t, 0));
        for (size_t item = 0; item < ZERO; item++)
            assert_steps(&t, item, 0.05);
        free_polar(&t);
    }
}

/* On the device's own matrix units, if it has them. */
static void packed_stages_serve_hard_matrices(void **state)
{
    (void)state;
    emulation hopper = {test_context};
    if (!test_device.has_matrix_units)
        begin_emulation(&hopper, "nvidia-sm90", FAITHFUL);
    for (size_t i = 0; i < 4; i++) {
        const size_t rows = i % 2 ? 70 : 120;
        polar_trial t = i < 2 ? steps_trial_of(EKILN_BF16, rows, 60, ZERO, 5)
                              : polar_trial_of(EKILN_F32, rows, 60, WILKINSON);
        t.context = hopper.context;
        t.adjust = pack_at_any_size;
        t.options.method = EKILN_POLAR_FILTER;
        run_polar(&t, families_from(&t, 0));
        for (size_t item = 0; item < t.options.batch; item++)
            if (t.options.steps)
                assert_steps(&t, item, 0.05);
            else
                assert_polar(&t, item);
        free_polar(&t);
    }
    if (hopper.context != test_context)
        ekiln_context_destroy(hopper.context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_matrices_meet_the_defaults),
        cmocka_unit_test(large_matrices_meet_each_tolerance),
        cmocka_unit_test(the_filter_alone_serves_dense_matrices),
        cmocka_unit_test(long_columns_of_signs_keep_their_accuracy),
        cmocka_unit_test(matrices_of_equal_entries_are_refined),
        cmocka_unit_test(steps_are_stable_in_halves),
        cmocka_unit_test(packed_stages_serve_hard_matrices),
    };
    return RUN_ON_DEVICE(tests);
}
