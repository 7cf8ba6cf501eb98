/* Products of general matrices in seeded shapes, against plain loops. */
#include "src/blas/general.h"
#include "src/runtime/buffer.h"
#include "tests/support/profiles.h"

typedef struct array {
    ek_matrix matrix;
    ek_buffer buffer;
    size_t count;
    double *values;
} array;

static size_t below(uint64_t *seed, size_t limit)
{
    return (size_t)(uniform(seed) * (double)limit);
}

static double *entry(const array *x, size_t member, size_t row, size_t column)
{
    return x->values + ek_corner(ek_member(x->matrix, member), row, column).offset;
}

static void fill(ek_stream *stream, array *x, const ek_gemm *p, size_t rows, size_t columns,
                 uint64_t *seed)
{
    const bool by_rows = below(seed, 2);
    const size_t unit = below(seed, 2) ? 4 : 1;
    const size_t leading = ((by_rows ? columns : rows) / unit + 1) * unit;
    x->matrix = (ek_matrix){NULL, below(seed, 4) * unit, by_rows ? leading : 1,
                            by_rows ? 1 : leading, leading * (by_rows ? rows : columns) + unit};
    x->count = x->matrix.offset + p->batch * x->matrix.stride;
    x->values = new_doubles(x->count);
    for (size_t i = 0; i < x->count; i++)
        x->values[i] = (double)below(seed, 17) - 8;
    x->matrix.memory = ek_reserve(stream, &x->buffer, x->count * ek_real_bytes(p->f64));
    ek_write_reals(stream, x->matrix.memory, p->f64, x->count, x->values);
}

static void multiply_seeded_shapes(ekiln_context *context)
{
    ek_stream stream;
    array a = {0}, b = {0}, c = {0};
    assert_ok(ek_stream_create(&stream, context, UINT64_MAX));
    uint64_t seed = 1;
    for (size_t round = 0; round < size_from_environment("EIGENKILN_PRODUCTS", 60); round++) {
        ek_gemm p = {test_device.has_f64 && round % 2,
                     below(&seed, 300),
                     below(&seed, 300),
                     below(&seed, round % 8 < 2 ? 600 : 40),
                     1 + below(&seed, 3),
                     .alpha = -2,
                     .beta = (double)below(&seed, 3),
                     .lower = below(&seed, 3) == 0};
        fill(&stream, &a, &p, p.rows, p.depth, &seed);
        fill(&stream, &b, &p, p.depth, p.columns, &seed);
        fill(&stream, &c, &p, p.rows, p.columns, &seed);
        p.a = a.matrix;
        p.b = b.matrix;
        p.c = c.matrix;
        ek_multiply_general(&stream, &p);
        double *result = new_doubles(c.count);
        assert_ok(ek_read_reals(&stream, p.c.memory, p.f64, c.count, result));

        for (size_t member = 0; member < p.batch; member++)
            for (size_t i = 0; i < p.rows; i++)
                for (size_t j = 0; j < p.columns; j++) {
                    double sum = 0;
                    for (size_t k = 0; k < p.depth; k++)
                        sum += *entry(&a, member, i, k) * *entry(&b, member, k, j);
                    double *wanted = entry(&c, member, i, j);
                    if (!p.lower || j <= i || result[wanted - c.values] != *wanted)
                        *wanted = p.alpha * sum + p.beta * *wanted;
                }
        for (size_t i = 0; i < c.count; i++)
            assert_true(result[i] == c.values[i]);
        free(result);
        free(a.values);
        free(b.values);
        free(c.values);
    }
    ek_stream_destroy(&stream);
}

static void products_are_exact_on_integers(void **state)
{
    (void)state;
    multiply_seeded_shapes(test_context);
}

static void so_they_are_in_a_small_gpus_tiles(void **state)
{
    (void)state;
    ekiln_context *context = small_gpu_context(32, 0);
    context->device.profile.compute_units = 8;
    multiply_seeded_shapes(context);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_exact_on_integers),
        cmocka_unit_test(so_they_are_in_a_small_gpus_tiles),
    };
    return RUN_ON_DEVICE(tests);
}
