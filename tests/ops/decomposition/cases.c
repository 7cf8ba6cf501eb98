/* Inputs that break other libraries, by both methods and in both types. */
#include "tests/support/factors.h"

/* Each method in each type. */
enum {
    WAYS = 4
};
#define DTYPE(way) ((way) % 2 ? EKILN_F64 : EKILN_F32)
#define METHOD(way) ((way) / 2 + 1)

static const double R[] = {2, 3, 6, 4, 6, 12, 4, 6, 12};

static void fill_second_difference(double *a, size_t n)
{
    for (size_t i = 0; i < n * n; i++)
        a[i] = i / n == i % n ? 2 : i / n + 1 == i % n || i / n == i % n + 1 ? -1 : 0;
}

static void assert_second_difference(const factors *f, size_t index)
{
    double wanted[40];
    for (size_t k = 0; k < f->count; k++)
        wanted[k] = 2 - 2 * cos((double)(k + 1) * M_PI / (double)(f->count + 1));
    assert_values(f, index, wanted);
}

static void small_matrices_have_their_singular_values(void **state)
{
    (void)state;
    const double tiny = 0x1p-16;
    const struct {
        size_t rows, columns;
        double a[16], values[4];
    } cases[] = {
        {2, 3, {1, 1, 0, 0, 1, 1}, {sqrt(3), 1}},
        {3, 2, {1, 0, 1, 1, 0, 1}, {sqrt(3), 1}},
        {4, 4, {[5] = -2, [15] = 5}, {5, 2, 0, 0}},
        {1, 1, {-7}, {7}},
        {3, 3, {0, 0, 0, 3, 4, 0, 0, 0, -2}, {5, 2, 0}},
        {3, 3, {2, 3, 6, 4, 6, 12, 4, 6, 12}, {21, 0, 0}},
        {3, 3, {0}, {0}},
        {2, 2, {0, -3, 3, 0}, {3, 3}},
        {2, 2, {-3, 0, 0, -3}, {3, 3}},
        {2, 2, {3, 0, 0, 3}, {3, 3}},
        {3, 3, {1.00001, 1e-5, 1e-5, 1e-5, 1.00001, 1e-5, 1e-5, 1e-5, 1.00001}, {1.00003, 1, 1}},
        {3,
         2,
         {tiny, tiny, tiny * (1 + 0x1p-51), -tiny, tiny * 0x1p-52, tiny * 0x1p-52},
         {sqrt(2) * tiny, sqrt(2) * tiny}},
    };
    for (int way = 0; way < WAYS; way++)
        for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
            ekiln_svd_options options =
                svd_options(cases[i / 2].rows, cases[i / 2].columns, 1, DTYPE(way), METHOD(way));
            options.u = options.vt = i % 2 ? EKILN_FACTOR_FULL : EKILN_FACTOR_THIN;
            double a[16];
            memcpy(a, cases[i / 2].a, sizeof a);
            factors f = run_svd(test_context, &options, a);
            assert_factors(&f, a, 0);
            assert_values(&f, 0, cases[i / 2].values);
            free_factors(&f);
        }
}

static void a_bad_matrix_spares_its_neighbours(void **state)
{
    (void)state;
    for (int way = 0; way < WAYS; way++)
        for (int symmetric = 0; symmetric < 2; symmetric++) {
            double a[8][9] = {0};
            for (size_t i = 0; i < 7; i++)
                fill_second_difference(a[i], 3);
            a[1][3] = NAN;
            a[3][8] = INFINITY;
            a[5][6] = -INFINITY;
            const ekiln_svd_options svd = svd_options(3, 3, 8, DTYPE(way), METHOD(way));
            const ekiln_eigh_options eigh = eigh_options(3, 8, DTYPE(way), METHOD(way));
            factors f = symmetric ? run_eigh(test_context, &eigh, NULL, *a)
                                  : run_svd(test_context, &svd, *a);
            assert_refused(f.status, EKILN_NOT_FINITE, "matrix 1 has a NaN");
            for (size_t i = 0; i < 8; i++)
                if (i % 2 && i < 7)
                    assert_true(f.statuses[i] == EKILN_NOT_FINITE && isnan(f.values[3 * i + 2]));
                else
                    assert_factors(&f, *a, i);
            free_factors(&f);
        }
}

static void the_factors_do_not_change_the_values(void **state)
{
    (void)state;
    const double root = sqrt(285.0 * 285 - 4 * 324);
    for (int way = 0; way < WAYS; way++)
        for (int wanted = 0; wanted < 4; wanted++) {
            double a[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
            ekiln_svd_options options = svd_options(3, 3, 1, DTYPE(way), METHOD(way));
            options.u = (ekiln_factor)(wanted % 2);
            options.vt = (ekiln_factor)(wanted / 2);
            factors f = run_svd(test_context, &options, a);
            assert_factors(&f, a, 0);
            assert_values(&f, 0, (double[]){sqrt((285 + root) / 2), sqrt(648 / (285 + root)), 0});
            free_factors(&f);
        }
}

static void a_very_tall_matrix_needs_little_memory(void **state)
{
    (void)state;
    const size_t rows = 100000;
    double *a = new_doubles(4 * rows);
    for (size_t i = 0; i < rows; i++)
        a[4 * i + i % 4] = 1;
    for (int way = 0; way < WAYS; way++) {
        ekiln_svd_options options = svd_options(rows, 4, 1, DTYPE(way), METHOD(way));
        /* Two copies for the host arrays, and the rest for the method. */
        options.memory_limit =
            (METHOD(way) == EKILN_SVD_JACOBI ? 4 : 6) * 4 * rows * ekiln_dtype_bytes(DTYPE(way));
        factors f = run_svd(test_context, &options, a);
        const double value = sqrt(25000);
        assert_factors(&f, a, 0);
        assert_values(&f, 0, (double[]){value, value, value, value});
        free_factors(&f);
    }
    free(a);
}

static void every_size_of_batch_is_right(void **state)
{
    (void)state;
    const size_t batches[] = {1, 910, 911, 4096};
    double *a = new_doubles((size_t)9 * 4096);
    for (size_t i = 0; i < (size_t)9 * 4096; i++)
        a[i] = floor((double)i / 9) * R[i % 9];
    for (int way = 0; way < WAYS; way++)
        for (size_t i = 0; i < (way < 2 ? 4 : 2); i++) {
            const ekiln_svd_options options =
                svd_options(3, 3, batches[i], DTYPE(way), METHOD(way));
            factors f = run_svd(test_context, &options, a);
            for (size_t b = 0; b < batches[i]; b++) {
                assert_factors(&f, a, b);
                assert_values(&f, b, (double[]){21.0 * (double)b, 0, 0});
            }
            free_factors(&f);
        }
    free(a);
}

static void only_the_named_triangle_is_read(void **state)
{
    (void)state;
    for (int way = 0; way < WAYS; way++)
        for (int i = 0; i < 4; i++) {
            ekiln_eigh_options options = eigh_options(2, 4, DTYPE(way), METHOD(way));
            options.triangle = (ekiln_triangle)(i % 2);
            options.layout = (ekiln_layout)(i / 2);
            double a[] = {2, 50, 1, 2, 5, 2, 2, 2, 2, 2, 2, 5, 2, i % 2 ? 1 : NAN, i % 2 ? NAN : 1,
                          2};
            factors f = run_eigh(test_context, &options, NULL, a);
            assert_values(&f, 0, i % 2 ? (double[]){-48, 52} : (double[]){1, 3});
            assert_values(&f, 3, (double[]){1, 3});
            a[1] = a[2] = i % 2 ? 50 : 1;
            for (size_t k = 0; k < 3; k++)
                assert_factors(&f, a, k);
            assert_values(&f, 1, (double[]){1, 6});
            assert_values(&f, 2, (double[]){1, 6});
            free_factors(&f);
        }
}

static void a_large_matrix_of_rank_one_converges(void **state)
{
    (void)state;
    const size_t n = 1024;
    double *a = new_doubles(n * n);
    double *wanted = new_doubles(n);
    wanted[n - 1] = 3584;
    for (size_t i = 0; i < n * n; i++)
        a[i] = (double)(i / n % 4 * (i % 4));
    for (int method = EKILN_EIGH_JACOBI; method <= EKILN_EIGH_TRIDIAGONAL; method++) {
        const ekiln_eigh_options options = eigh_options(n, 1, EKILN_F32, method);
        factors f = run_eigh(test_context, &options, NULL, a);
        assert_factors(&f, a, 0);
        assert_values(&f, 0, wanted);
        free_factors(&f);
    }
    free(wanted);
    free(a);
}

static void each_matrix_of_a_batch_gets_its_own(void **state)
{
    (void)state;
    for (int way = 0; way < WAYS; way++) {
        double a[3][9] = {[1] = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
        fill_second_difference(a[0], 3);
        fill_second_difference(a[2], 3);
        const ekiln_eigh_options options = eigh_options(3, 3, DTYPE(way), METHOD(way));
        factors f = run_eigh(test_context, &options, NULL, *a);
        for (size_t i = 0; i < 3; i++)
            assert_factors(&f, *a, i);
        assert_second_difference(&f, 0);
        assert_values(&f, 1, (double[]){1, 1, 1});
        assert_second_difference(&f, 2);
        free_factors(&f);
    }
}

static void a_plan_gives_the_same_bits_each_time(void **state)
{
    (void)state;
    const size_t n = 40;
    for (int way = 0; way < WAYS; way++) {
        const size_t batch = way == 0 ? 512 : 8;
        const ekiln_eigh_options options = eigh_options(n, batch, DTYPE(way), METHOD(way));
        double *a = new_doubles(batch * n * n);
        for (size_t i = 0; i < batch; i++)
            fill_second_difference(a + i * n * n, n);
        ekiln_eigh *plan = NULL;
        assert_ok(ekiln_eigh_create(test_context, &options, &plan));
        factors first = run_eigh(test_context, &options, plan, a);
        assert_factors(&first, a, 0);
        assert_second_difference(&first, 0);
        for (int run = 1; run < 4; run++) {
            factors again = run_eigh(test_context, &options, plan, a);
            for (size_t i = 0; i < batch; i++) {
                assert_memory_equal(again.values + i * n, first.values, n * sizeof(double));
                assert_memory_equal(again.u + i * n * n, first.u, n * n * sizeof(double));
            }
            free_factors(&again);
        }
        free_factors(&first);
        ekiln_eigh_destroy(plan);
        free(a);
    }
}

static void empty_problems_succeed(void **state)
{
    (void)state;
    const size_t shapes[][3] = {{0, 0, 1}, {3, 3, 0}, {0, 3, 2}, {3, 0, 2}};
    for (int way = 0; way < WAYS; way++)
        for (size_t i = 0; i < 4; i++) {
            ekiln_svd_options options =
                svd_options(shapes[i][0], shapes[i][1], shapes[i][2], DTYPE(way), METHOD(way));
            options.u = options.vt = EKILN_FACTOR_FULL;
            double none = 0;
            factors f = run_svd(test_context, &options, &none);
            assert_ok(f.status);
            for (size_t k = 0; k < options.batch; k++)
                assert_factors(&f, &none, k);
            free_factors(&f);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_matrices_have_their_singular_values),
        cmocka_unit_test(a_bad_matrix_spares_its_neighbours),
        cmocka_unit_test(the_factors_do_not_change_the_values),
        cmocka_unit_test(a_very_tall_matrix_needs_little_memory),
        cmocka_unit_test(every_size_of_batch_is_right),
        cmocka_unit_test(only_the_named_triangle_is_read),
        cmocka_unit_test(a_large_matrix_of_rank_one_converges),
        cmocka_unit_test(each_matrix_of_a_batch_gets_its_own),
        cmocka_unit_test(a_plan_gives_the_same_bits_each_time),
        cmocka_unit_test(empty_problems_succeed),
    };
    return RUN_ON_DEVICE(tests);
}
