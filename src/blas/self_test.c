/* Freivalds's check of a product of circulants. Those commute, and still do with the same random
 * signs on their rows and columns, which keep a misplaced tile from being right. */
#include "src/blas/self_test.h"

#include "kernelgen/gemm/packed_kernels.h"
#include "src/base/numbers.h"
#include "src/blas/clblast.h"
#include "src/blas/entrywise.h"
#include "src/blas/packed.h"
#include "src/blas/symmetric.h"
#include "src/runtime/self_test.h"

#include <stdlib.h>

enum {
    /* Whole tiles and ragged ones. The packed order is also past one restart of the sums. */
    STRIDED_ORDER = 136,
    PACKED_ORDER = 280,
    PROBES = 8,
    /* This speaks for any number: on wgmma it has passes of two levels and of one. */
    SLICES = 5
};

static const double ALPHA = 0.25, BETA = -1.5, GAMMA = 3;

typedef struct self_test {
    ek_stream stream;
    ek_blas blas;
    ek_choice choice;
    kg_format format;
    size_t order;
    bool is_lower; /* a strided result is symmetric, and only that triangle is asked for */
    bool is_paired;
    ek_buffer given[3], packed[4], vectors;
    double *matrices[2]; /* A, and B, which is also D */
    double *probes;      /* z, then C z, with padding */
} self_test;

static double signed_noise(kg_type type, size_t i, size_t j, uint64_t seed)
{
    double rounded;
    ek_put_number(&rounded, type, 0, ek_noise(seed));
    return copysign(1, ek_noise(~i) * ek_noise(~j)) * ek_get_number(&rounded, type, 0);
}

static void fill_circulant(double *matrix, size_t n, bool symmetric, kg_type type, uint64_t seed)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            const size_t ahead = (j + n - i) % n;
            matrix[i * n + j] =
                signed_noise(type, i, j, seed + (symmetric && 2 * ahead > n ? n - ahead : ahead));
        }
}

/* Of a Hermitian circulant. */
static void fill_real_form(double *matrix, size_t order, kg_type type, uint64_t seed)
{
    const size_t n = order / 2;
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < order; j++) {
            const size_t ahead = (j / 2 + n - i / 2) % n, behind = (n - ahead) % n;
            const bool is_imaginary = i % 2 != j % 2;
            const int sign =
                !is_imaginary ? 1 : ((ahead < behind) - (ahead > behind)) * (i % 2 ? -1 : 1);
            matrix[i * order + j] =
                sign *
                signed_noise(type, i / 2, j / 2, seed + 2 * kg_least(ahead, behind) + is_imaginary);
        }
}

/* Floats would leave the last slices empty. */
static kg_type given_type(const self_test *test)
{
    return test->format.storage == KG_STRIDED || test->blas.slices || test->is_paired
               ? kg_unpacked_type(test->format)
               : KG_F32;
}

static ek_matrix upload(self_test *test, size_t slot)
{
    const kg_type type = given_type(test);
    const size_t n = test->order;
    cl_mem memory = ek_reserve(&test->stream, &test->given[slot], n * n * kg_bytes(type));
    ek_write_reals(&test->stream, memory, type, n * n, test->matrices[slot > 0]);
    return ek_row_major(memory, type, n, n, n);
}

/* The thin product reads the result, and so is tested too. */
static ekiln_status multiply_packed(void *user)
{
    self_test *test = user;
    ek_stream *stream = &test->stream;
    const size_t n = test->order;
    ek_packed m[3];
    for (size_t i = 0; i < 3; i++) {
        cl_mem memory = ek_reserve(stream, &test->packed[i], ek_packed_bytes(test->format, n));
        m[i] = (ek_packed){ek_packed_matrix(memory, test->format, n), 64, 0,
                           test->choice.kernel->loop >= KG_MMA};
        if (i < 2)
            ek_pack(stream, &(ek_operand){ek_hermitian(upload(test, i), EKILN_LOWER)},
                    &(ek_low_rank){0}, &m[i]);
    }
    const ek_product product = {ALPHA / 64,  m[0].stored,        m[1].stored, BETA,
                                m[2].stored, m[1].stored.memory, GAMMA * 64};
    test->choice.kernel->launch(&test->blas, &product, test->choice);
    const ek_matrix z =
        ek_reserve_vectors(stream, &test->vectors, kg_sum_type(test->format.type), 2 * PROBES, n);
    ek_write_reals(stream, z.memory, z.type, PROBES * z.down, test->probes);
    ek_apply_packed(stream, &m[2], ek_slice(z, 0, PROBES), 1, ek_slice(z, PROBES, PROBES));
    return ek_read_reals(stream, z.memory, z.type, z.rows * z.down, test->probes);
}

static void apply(const double *matrix, size_t n, const double *in, double *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = ek_dot(matrix + i * n, in, n);
}

/* Applies a strided result to so many of the probes. */
static ekiln_status probe(self_test *test, const ek_matrix *result, size_t first, size_t count)
{
    const size_t n = test->order, padded = kg_padded(n);
    double *c = malloc(n * n * sizeof *c);
    if (!c)
        return EK_FAIL_HOST_MEMORY();
    ek_read_reals(&test->stream, result->memory, result->type, n * n, c);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            const double lower = c[i * result->down + j * result->across];
            const double upper = c[j * result->down + i * result->across];
            c[i * n + j] = lower;
            c[j * n + i] = test->is_lower ? lower : upper;
        }
    for (size_t i = first; i < first + count; i++)
        apply(c, n, test->probes + i * padded, test->probes + (PROBES + i) * padded);
    free(c);
    return test->stream.status;
}

static ekiln_status multiply_strided(void *user)
{
    self_test *test = user;
    const ek_product product = {
        ALPHA, upload(test, 0), upload(test, 1), BETA,
        ek_structured(upload(test, 2), test->is_lower ? EK_HERMITIAN : EK_GENERAL)};
    if (test->choice.kernel->packs && !ek_reserve_operands(&test->blas, &product))
        return EK_FAIL(EKILN_OUT_OF_MEMORY, "there is no memory for a self-test");
    test->choice.kernel->launch(&test->blas, &product, test->choice);
    return probe(test, &product.c, 0, PROBES);
}

/* The result and its transpose each get half of the probes. */
static ekiln_status multiply_paired(void *user)
{
    self_test *test = user;
    ek_stream *stream = &test->stream;
    const size_t n = test->order;
    const double scale = test->format.storage == KG_SPLIT ? 64 : 1;
    const ek_matrix given[] = {upload(test, 0), ek_transposed(upload(test, 1))};
    ek_matrix m[4];
    for (size_t i = 0; i < 4; i++) {
        m[i] = ek_packed_rectangle(
            ek_reserve(stream, &test->packed[i], ek_packed_bytes(test->format, n)), test->format, n,
            n);
        if (i < 2)
            ek_pack_strided(stream, &given[i], scale, &m[i]);
    }
    const ek_product product = {ALPHA / scale, m[0], ek_transposed(m[1]), 0, m[2], m[3].memory};
    test->choice.kernel->launch(&test->blas, &product, test->choice);
    ek_copy_scaled(stream, &(ek_scaled_copy){m[2], given[0], 1 / scale});
    ek_copy_scaled(stream, &(ek_scaled_copy){ek_transposed(m[3]), given[1], 1 / scale});
    EK_TRY(probe(test, &given[0], 0, PROBES / 2));
    return probe(test, &given[1], PROBES / 2, PROBES / 2);
}

/* The worst entry beside a typical one, so that one wrong entry of C shows. */
static ekiln_status compare(const self_test *test)
{
    const kg_type type = kg_unpacked_type(test->format);
    const double limit = test->blas.slices ? 1e-10
                         : type == KG_F64  ? 1e-12
                         : type == KG_F32  ? 2e-5
                                           : 4 * kg_epsilon(type);
    const double beta = test->is_paired ? 0 : BETA;
    const double gamma = test->format.storage == KG_STRIDED || test->is_paired ? 0 : GAMMA;
    const size_t n = test->order, padded = kg_padded(n);
    double *bz = test->probes + 2 * PROBES * padded, *abz = bz + n;
    double worst = 0, squares = 0;
    for (const double *z = test->probes; z < test->probes + PROBES * padded; z += padded) {
        apply(test->matrices[1], n, z, bz);
        apply(test->matrices[0], n, bz, abz);
        for (size_t i = 0; i < padded; i++) {
            const double wanted = i < n ? ALPHA * abz[i] + beta * bz[i] + gamma * z[i] : 0;
            worst = ek_worse(worst, fabs(z[PROBES * padded + i] - wanted));
            squares += wanted * wanted;
        }
    }
    const double error = worst / sqrt(squares / (double)(PROBES * n));
    if (error <= limit)
        return EKILN_OK;
    return EK_FAIL(EKILN_DRIVER_ERROR,
                   "a known product came out with a relative error of %g at order %zu", error, n);
}

ekiln_status ek_self_test_product(const ek_blas *blas, const ek_product *like, ek_choice choice)
{
    const bool is_paired = ek_is_paired(like), mirrored = ek_is_mirrored(like) && !is_paired;
    /* For CLBlast one panel is large, and those of the ragged last block are small. With two groups
     * on wgmma, each takes several tiles, of both widths. */
    const size_t panel =
        choice.kernel->loop == KG_CLBLAST ? ek_clblast_large_panel(blas->stream, like->c.type) : 0;
    const size_t n = panel                  ? panel + PACKED_ORDER % KG_BLOCK
                     : choice.kernel->packs ? PACKED_ORDER
                                            : STRIDED_ORDER;
    double *matrices = malloc(2 * n * n * sizeof *matrices);
    double *probes = calloc((2 * PROBES + 2) * kg_padded(n), sizeof *probes);
    const bool is_lower = choice.kernel->packs && ek_is_lower(like);
    self_test test = {
        .choice = choice, ek_format(&like->c), n, is_lower, is_paired, .probes = probes};
    test.blas = (ek_blas){&test.stream,
                          .splits = blas->splits,
                          .groups = ek_is_mirrored(like) || is_lower ? 2 : 5,
                          .panel = panel,
                          .slices = ek_is_sliced(blas, like) ? SLICES : 0,
                          .steps = 2};
    ekiln_status status = matrices && probes ? EKILN_OK : EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK) {
        for (size_t i = 0; i < 2; i++) {
            test.matrices[i] = matrices + i * n * n;
            if (test.format.is_compact)
                fill_real_form(test.matrices[i], n, given_type(&test), 2 * i * n);
            else
                fill_circulant(test.matrices[i], n, mirrored || is_lower, given_type(&test), i * n);
        }
        for (size_t i = 0; i < PROBES * n; i++)
            probes[i / n * kg_padded(n) + i % n] = copysign(1, ek_noise(2 * n + i));
        status = ek_run_beside(blas->stream, &test.stream,
                               is_paired  ? multiply_paired
                               : mirrored ? multiply_packed
                                          : multiply_strided,
                               &test);
    }
    if (status == EKILN_OK)
        status = compare(&test);
    free(matrices);
    free(probes);
    return status;
}
