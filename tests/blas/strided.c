/* Products of general matrices in seeded shapes, against plain loops. */
#include "src/blas/gemm.h"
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

static double *entry(const array *x, size_t item, size_t row, size_t column)
{
    return x->values + ek_corner(ek_item(x->matrix, item), row, column).offset;
}

static void fill(ek_stream *stream, array *x, kg_type type, size_t rows, size_t columns,
                 size_t batch, uint64_t *seed)
{
    const bool by_rows = below(seed, 2);
    const size_t unit = below(seed, 2) ? 4 : 1;
    const size_t leading = ((by_rows ? columns : rows) / unit + 1) * unit;
    x->matrix =
        ek_batched((by_rows ? ek_row_major : ek_column_major)(NULL, type, rows, columns, leading),
                   batch, leading * (by_rows ? rows : columns) + unit);
    x->matrix.offset = below(seed, 4) * unit;
    x->count = x->matrix.offset + batch * x->matrix.stride;
    x->values = new_doubles(x->count);
    for (size_t i = 0; i < x->count; i++)
        x->values[i] = (double)below(seed, 17) - 8;
    x->matrix.memory = ek_reserve(stream, &x->buffer, x->count * kg_bytes(type));
    ek_write_reals(stream, x->matrix.memory, type, x->count, x->values);
}

static void multiply_seeded_shapes(ekiln_context *context)
{
    ek_stream stream;
    array a = {0}, b = {0}, c = {0};
    assert_ok(ek_stream_create(&stream, context, UINT64_MAX));
    uint64_t seed = 1;
    for (size_t round = 0; round < size_from_environment("EIGENKILN_PRODUCTS", 60); round++) {
        const kg_type type = round % 2 ? kg_widest(stream.profile) : KG_F32;
        const size_t rows = below(&seed, 300), columns = below(&seed, 300);
        const size_t depth = below(&seed, round % 8 < 2 ? 600 : 40), batch = 1 + below(&seed, 3);
        const bool lower = below(&seed, 3) == 0;
        fill(&stream, &a, type, rows, depth, batch, &seed);
        fill(&stream, &b, type, depth, columns, batch, &seed);
        fill(&stream, &c, type, rows, columns, batch, &seed);
        const ek_product p = {-2, a.matrix, b.matrix, (double)below(&seed, 3),
                              ek_structured(c.matrix, lower ? EK_LOWER_TRIANGLE : EK_GENERAL)};
        ek_gemm(&(ek_blas){&stream}, &p);
        double *result = new_doubles(c.count);
        assert_ok(ek_read_reals(&stream, p.c.memory, type, c.count, result));

        for (size_t item = 0; item < batch; item++)
            for (size_t i = 0; i < rows; i++)
                for (size_t j = 0; j < columns; j++) {
                    double sum = 0;
                    for (size_t k = 0; k < depth; k++)
                        sum += *entry(&a, item, i, k) * *entry(&b, item, k, j);
                    double *wanted = entry(&c, item, i, j);
                    if (!lower || j <= i || result[wanted - c.values] != *wanted)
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
