/* Inputs with known answers, and values at the edges of each type. */
#include "tests/ops/hadamard/trial.h"

/* Replaces the numbers with their transforms, by way of the options' type. */
static void transform(ekiln_hadamard_options options, double scale, bool in_place, double *numbers)
{
    const size_t count = options.length * options.batch;
    double *x = new_doubles(2 * count);
    double *y = in_place ? x : x + count;
    for (size_t i = 0; i < count; i++)
        set_number(x, options.dtype, i, numbers[i]);
    options.flags = EKILN_ALLOW_NARROWING;
    ekiln_hadamard *plan = hadamard_plan(test_context, &options);
    assert_ok(ekiln_hadamard_run_host(plan, NULL, x, EKILN_DENSE, y, EKILN_DENSE, scale));
    ekiln_hadamard_destroy(plan);
    for (size_t i = 0; i < count; i++)
        numbers[i] = get_number(y, options.dtype, i);
    free(x);
}

static double *unit_vectors(size_t length, size_t count)
{
    double *rows = new_doubles(length * count);
    for (size_t i = 0; i < count; i++)
        rows[i * length + i % length] = 1;
    return rows;
}

static int sylvester(size_t row, size_t column)
{
    int sign = 1;
    for (size_t common = row & column; common; common /= 2)
        sign = common % 2 ? -sign : sign;
    return sign;
}

static void assert_identity_gives_the_matrix(size_t m, size_t rest, ekiln_dtype dtype)
{
    const size_t n = m * rest;
    int8_t factor[28 * 28];
    assert_ok(ekiln_hadamard_factor(n, &(size_t){0}, factor));
    double *columns = unit_vectors(n, n);
    transform(rows_of(n, n, dtype), 1, true, columns);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            const int entry = factor[i / rest * m + j / rest] * sylvester(i % rest, j % rest);
            assert_true(columns[j * n + i] == entry);
            double product = 0;
            for (size_t k = 0; k < n; k++)
                product += columns[i * n + k] * columns[j * n + k];
            assert_true(product == (i == j ? (double)n : 0));
        }
    free(columns);
}

static void the_identity_gives_the_matrix(void **state)
{
    (void)state;
    const size_t orders[] = {1, 12, 20, 28};
    for (size_t i = 0; i < 4; i++)
        for (size_t k = 0; k <= 4; k++)
            assert_identity_gives_the_matrix(orders[i], (size_t)1 << k, (ekiln_dtype)((i + k) % 4));
}

static void assert_gives(size_t length, const double *x, const double *wanted)
{
    for (int in_place = 0; in_place < 2; in_place++) {
        double y[12];
        memcpy(y, x, length * sizeof *x);
        transform(rows_of(length, 1, EKILN_F32), 1, in_place, y);
        assert_memory_equal(y, wanted, length * sizeof *y);
    }
}

static void small_rows_are_exact(void **state)
{
    (void)state;
    const double counting[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    assert_gives(2, (double[]){3, 5}, (double[]){8, -2});
    assert_gives(4, counting, (double[]){10, -2, -4, 0});
    assert_gives(12, counting, (double[]){74, -8, 2, -8, -18, -12, 2, -16, 22, -20, 2, -24});
}

/* The matrix's own first row, times `size`, becomes one spike. Every sum on the way is exact. */
static void assert_spike(size_t length, ekiln_dtype dtype, double size, double scale, double spike)
{
    int8_t factor[36 * 36];
    size_t order = 1;
    assert_ok(ekiln_hadamard_factor(length, &order, factor));
    double *row = new_doubles(length);
    for (size_t i = 0; i < length; i++)
        row[i] = factor[i * order / length] > 0 ? size : -size;
    transform(rows_of(length, 1, dtype), scale, true, row);
    for (size_t i = 0; i < length; i++)
        assert_true(row[i] == (i ? 0 : spike));
    free(row);
}

static void nothing_overflows_on_the_way(void **state)
{
    (void)state;
    assert_spike(4096, EKILN_F16, 16, EKILN_DEFAULT_SCALE, 1024);
    assert_spike(1 << 18, EKILN_F16, 16, EKILN_DEFAULT_SCALE, 8192);
    assert_spike(4, EKILN_F32, 0x1p127, 0.25, 0x1p127);
    assert_spike(576, EKILN_BF16, 0x1p127, 0x1p-10, 0x1p117 * 576);
    assert_spike(576, EKILN_BF16, 0x1p-126, 1, 0x1p-126 * 576);
}

static void every_batch_gives_the_same_bits(void **state)
{
    (void)state;
    const ekiln_hadamard_options options = rows_of(64, 8200, EKILN_F32);
    ekiln_hadamard *plan = hadamard_plan(test_context, &options);
    float *rows = (float *)new_doubles(64 * 8200 / 2);
    for (size_t run = 0; run < 18; run++) {
        ekiln_launch launch = EKILN_LAUNCH_INIT;
        launch.batch = 8192 + run % 9;
        for (size_t i = 0; i < 64 * 8200; i++)
            rows[i] = (float)(i / 64 % 64 == i % 64);
        const ekiln_view view = EKILN_VIEW_INIT(buffer_holding(test_context, rows, 256 * 8200));
        assert_ok(ekiln_hadamard_run(plan, &launch, &view, &view, 1));
        read_buffer(test_context, view.buffer, rows, 256 * 8200);
        clReleaseMemObject(view.buffer);
        for (size_t i = 0; i < 64 * 8200; i++)
            assert_true(rows[i] == (i / 64 < launch.batch ? sylvester(i / 64 % 64, i % 64)
                                                          : i / 64 % 64 == i % 64));
    }
    free(rows);
    ekiln_hadamard_destroy(plan);
}

static void a_nan_stays_in_its_row(void **state)
{
    (void)state;
    double *rows = unit_vectors(576, 5);
    rows[576 + 7] = NAN;
    rows[3 * 576 + 575] = INFINITY;
    transform(rows_of(576, 5, EKILN_BF16), 1, true, rows);
    for (size_t i = 0; i < 5 * 576; i++)
        assert_true(i / 576 % 2 ? !isfinite(rows[i]) : fabs(rows[i]) == 1);
    free(rows);
}

static void the_transpose_is_the_inverse(void **state)
{
    (void)state;
    double row[20];
    for (size_t i = 0; i < 20; i++)
        row[i] = (double)i;
    ekiln_hadamard_options options = rows_of(20, 1, EKILN_F32);
    transform(options, EKILN_DEFAULT_SCALE, false, row);
    options.transpose = true;
    transform(options, EKILN_DEFAULT_SCALE, false, row);
    for (size_t i = 0; i < 20; i++)
        assert_at_most(fabs(row[i] - (double)i), 1e-5);
}

static void a_callers_table_is_the_factor(void **state)
{
    (void)state;
    const size_t orders[] = {1, 2, 8, 40};
    int8_t table[40 * 40];
    for (size_t t = 0; t < 4; t++) {
        /* Sylvester's or the built-in one, with its last column negated, and its rows reversed. */
        const size_t m = orders[t];
        int8_t factor[20 * 20];
        size_t base = 1;
        assert_ok(ekiln_hadamard_factor(m, &base, factor));
        const size_t rest = m / base;
        for (size_t i = 0; i < m; i++)
            for (size_t j = 0; j < m; j++)
                table[(m - 1 - i) * m + j] =
                    (int8_t)(factor[i / rest * base + j / rest] * sylvester(i % rest, j % rest) *
                             (j == m - 1 ? -1 : 1));
        ekiln_hadamard_options options = rows_of(16 * m, 9, EKILN_F32);
        options.table = table;
        options.table_order = m;
        options.transpose = t % 2;
        assert_int_equal(assert_transforms(test_context, &options, t).factor_order, m);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_identity_gives_the_matrix),
        cmocka_unit_test(small_rows_are_exact),
        cmocka_unit_test(nothing_overflows_on_the_way),
        cmocka_unit_test(every_batch_gives_the_same_bits),
        cmocka_unit_test(a_nan_stays_in_its_row),
        cmocka_unit_test(the_transpose_is_the_inverse),
        cmocka_unit_test(a_callers_table_is_the_factor),
    };
    return RUN_ON_DEVICE(tests);
}
