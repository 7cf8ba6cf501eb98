#include "src/spectral/polar_work.h"

#include "src/blas/deep.h"
#include "src/blas/entrywise.h"
#include "src/blas/speed.h"
#include "src/lapack/work.h"
#include "src/runtime/view.h"

/* The most terms in one sum, by what it is summed in, and the most such sums that are then added
 * one by one, or as parts. Split products restart their own sums. */
enum {
    TERMS_STEP = 32,
    SINGLE_TERMS = 256,
    DOUBLE_TERMS = 4096,
    SPLIT_TERMS = 16384,
    MOST_TURNS = 64,
    MOST_PARTS = 2048
};

static size_t leading_for(size_t length)
{
    return length < 256 ? length : ek_whole_lines(length);
}

static size_t square_entries(const ek_polar *polar)
{
    return polar->columns * leading_for(polar->columns);
}

/* Whichever way it lies. */
static size_t tall_entries(const ek_polar *polar)
{
    return kg_most(ek_saturated(polar->rows, leading_for(polar->columns), 0),
                   ek_saturated(polar->columns, leading_for(polar->rows), 0));
}

ek_matrix ek_polar_square_in(const ek_polar *polar, cl_mem memory)
{
    const size_t k = polar->columns;
    return ek_structured(ek_batched(ek_row_major(memory, polar->type, k, k, leading_for(k)),
                                    polar->x.batch, square_entries(polar)),
                         EK_HERMITIAN);
}

/* That a product along the rows is cut into: to fill the device, or because its sums of so many
 * terms would take too many turns. */
static size_t deep_parts(const ek_polar *polar, size_t terms)
{
    const ek_matrix x = ek_row_major(NULL, polar->type, polar->rows, polar->columns, 1);
    if (kg_bytes(polar->type) == 2)
        return 1;
    const ek_product gram = {1, ek_transposed(x), x, 0, ek_polar_square_in(polar, NULL)};
    const size_t sums = polar->rows / terms;
    const size_t filling =
        polar->batch > 1 ? 1 : ek_parts_to_fill(polar->blas.stream->profile, &gram);
    const size_t wanted = kg_most(filling, sums > MOST_TURNS ? kg_least(sums, MOST_PARTS) : 1);
    return kg_most(kg_least(wanted, polar->rows / polar->columns / 2), 1);
}

uint64_t ek_polar_packed_bytes(const ek_polar *polar, size_t rows)
{
    return polar->may_pack ? ek_saturated(kg_padded(rows) * kg_padded(polar->columns),
                                          polar->batch * kg_bytes(polar->type), 0)
                           : 0;
}

uint64_t ek_polar_bytes(const ek_polar *polar, size_t buffer)
{
    const size_t bytes = kg_bytes(polar->type);
    if (buffer < EK_POLAR_FACTOR)
        return kg_most(ek_saturated(tall_entries(polar), polar->batch * bytes, 0),
                       ek_polar_packed_bytes(polar, polar->rows));
    if (buffer > EK_POLAR_FACTOR && !ek_polar_is_far_from_square(polar))
        return 0;
    const size_t parts =
        buffer == EK_POLAR_SCRATCH
            ? deep_parts(polar, polar->type == KG_F64 ? DOUBLE_TERMS : SINGLE_TERMS)
            : 1;
    return kg_most(ek_saturated(square_entries(polar), kg_most(polar->batch, parts) * bytes, 0),
                   ek_polar_packed_bytes(polar, polar->columns));
}

void ek_polar_lay_out(ek_polar *polar, const ek_matrix *a)
{
    ek_stream *stream = polar->blas.stream;
    const bool by_rows = a->across == 1;
    ek_matrix *const talls[] = {&polar->x, &polar->spare};
    for (size_t i = 0; i < 2; i++)
        *talls[i] = ek_batched((by_rows ? ek_row_major : ek_column_major)(
                                   ek_reserve(stream, &polar->buffers[i], ek_polar_bytes(polar, i)),
                                   polar->type, polar->rows, polar->columns,
                                   leading_for(by_rows ? polar->columns : polar->rows)),
                               a->batch, tall_entries(polar));
    for (size_t i = EK_POLAR_FACTOR; i < EK_POLAR_BUFFERS; i++)
        ek_reserve(stream, &polar->buffers[i], ek_polar_bytes(polar, i));
    polar->factor = ek_polar_square_in(polar, polar->buffers[EK_POLAR_FACTOR].memory);
}

/* Returns the loop that it should take. */
static kg_loop count_time(ek_polar *polar, const ek_product *product)
{
    const ek_blas *blas = &polar->blas;
    const ek_matrix *c = &product->c;
    const ek_product_kernel *kernel = ek_expected_choice(blas, product).kernel;
    const kg_loop loop = kernel ? kernel->loop : KG_FMA;
    const kg_format format = blas->splits ? (kg_format){KG_F16, KG_SPLIT} : ek_format(c);
    const double operations = (c->structure == EK_HERMITIAN ? 1 : 2) * (double)c->rows *
                              (double)c->columns * (double)product->a.columns * (double)c->batch;
    polar->seconds += operations / ek_guessed_speed(blas->stream->profile, loop, format);
    return loop;
}

/* A block of a symmetric matrix needs both triangles. */
static ek_matrix in_full(ek_stream *stream, ek_matrix m)
{
    if (m.structure == EK_HERMITIAN)
        ek_mirror(stream, &m);
    return ek_structured(m, EK_GENERAL);
}

void ek_polar_multiply(ek_polar *polar, ek_product product)
{
    ek_blas *blas = &polar->blas;
    const size_t depth = product.a.columns;
    const bool sums_doubles = count_time(polar, &product) == KG_MMA || polar->type == KG_F64;
    const size_t most = blas->splits ? SPLIT_TERMS : sums_doubles ? DOUBLE_TERMS : SINGLE_TERMS;
    const bool is_deep = depth == polar->rows && product.c.rows == polar->columns && !blas->splits;
    const size_t parts = is_deep ? deep_parts(polar, most) : 1;
    size_t terms = parts > 1 ? kg_least(most, kg_most(depth / parts / 4 * 4, 4)) : most;
    /* As many turns as terms in each round the least. */
    if (polar->refines)
        terms = kg_least(terms, TERMS_STEP * kg_pieces((size_t)sqrt((double)depth), TERMS_STEP));
    if (kg_bytes(polar->type) == 2 || ek_is_mirrored(&product) || (parts == 1 && depth <= terms)) {
        ek_gemm(blas, &product);
        return;
    }
    product.a = in_full(blas->stream, product.a);
    product.b = in_full(blas->stream, product.b);
    ek_gemm_in_short_sums(blas, &product, terms, parts,
                          ek_polar_square_in(polar, polar->buffers[EK_POLAR_SCRATCH].memory));
}

void ek_polar_multiply_fast(ek_polar *polar, ek_product product)
{
    if (polar->refines) {
        ek_polar_multiply(polar, product);
        return;
    }
    count_time(polar, &product);
    ek_gemm(&polar->blas, &product);
}
