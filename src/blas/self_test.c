#include "src/blas/self_test.h"

#include "src/blas/clblast.h"
#include "src/blas/operand.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Three blocks, the last of them ragged, and past one restart of the sums. */
    SMALL_ORDER = 360,
    PROBES = 8
};

static const double ALPHA = 0.25, BETA = -1.5, GAMMA = 3;

typedef struct self_test {
    size_t order, panel;
    float *matrices[2];
    double *images; /* z, then C z */
    double *spare;  /* two vectors */
    ek_stream stream;
    ek_multiplier multiplier;
    ek_buffer upload, packed[3], vectors;
} self_test;

/* Symmetric circulants commute, so their product is symmetric too. */
static void fill_circulant(float *matrix, size_t n, int variant)
{
    for (size_t j = 0; j < n; j++) {
        const double distance = (double)(j < n - j ? j : n - j);
        matrix[j] = (float)sin(variant + (0.7 + variant) * distance * distance);
    }
    for (size_t i = 1; i < n; i++)
        for (size_t j = 0; j < n; j++)
            matrix[i * n + j] = matrix[i > j ? i - j : j - i];
}

static void apply(const float *matrix, size_t n, const double *in, double *out)
{
    for (size_t i = 0; i < n; i++) {
        out[i] = 0;
        for (size_t j = 0; j < n; j++)
            out[i] += matrix[i * n + j] * in[j];
    }
}

static ekiln_status multiply_on_device(self_test *test, ek_method method, kg_storage storage)
{
    ek_stream *stream = &test->stream;
    const size_t n = test->order;
    ek_packed packed[3];
    for (int i = 0; i < 3; i++)
        packed[i] = (ek_packed){
            ek_reserve(stream, &test->packed[i], kg_storage_bytes(storage, kg_padded(n))), storage,
            64, 0, ek_uses_matrix_units(method)};
    cl_mem upload = ek_reserve(stream, &test->upload, n * n * sizeof(float));
    for (int i = 0; i < 2; i++) {
        fill_circulant(test->matrices[i], n, i);
        ek_write(stream, upload, n * n * sizeof(float), test->matrices[i]);
        ek_pack(stream, &(ek_operand){.view = {.buffer = upload, .leading = n}, .order = n},
                &(ek_low_rank){0}, &packed[i]);
    }
    /* With two groups, each takes several jobs, of both widths. */
    test->multiplier = (ek_multiplier){stream, n, .resident_groups = 2, test->panel};
    ek_multiply(&test->multiplier,
                &(ek_product){method, storage, packed[0].memory, packed[1].memory, packed[1].memory,
                              packed[2].memory, ALPHA / 64, BETA, GAMMA * 64});

    const ek_vectors vectors =
        ek_vectors_reserve(stream, &test->vectors, n, storage == KG_DOUBLE, (size_t)2 * PROBES);
    ek_fill_probes(stream, ek_slice(vectors, 0, PROBES), 1, 1);
    ek_apply_packed(stream, &packed[2], ek_slice(vectors, 0, PROBES), 1,
                    ek_slice(vectors, PROBES, PROBES));
    return ek_read_reals(stream, vectors.memory, vectors.f64, vectors.count * kg_padded(n),
                         test->images);
}

static ekiln_status compare(const self_test *test, kg_storage storage)
{
    static const double tolerances[KG_STORAGES] = {2e-3, 2e-5, 2e-5, 1e-12};
    const size_t n = test->order;
    const size_t padded = kg_padded(n);
    double *bz = test->spare;
    double *abz = bz + n;
    double error = 0;
    double norm = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const double *z = test->images + probe * padded;
        apply(test->matrices[1], n, z, bz);
        apply(test->matrices[0], n, bz, abz);
        for (size_t i = 0; i < padded; i++) {
            const double wanted = i < n ? ALPHA * abz[i] + BETA * bz[i] + GAMMA * z[i] : 0;
            error += pow(z[PROBES * padded + i] - wanted, 2);
            norm += wanted * wanted;
        }
    }
    error = sqrt(error / norm);
    if (error <= tolerances[storage])
        return EKILN_OK;
    return EK_FAIL(EKILN_DRIVER_ERROR,
                   "a known product came out with a relative error of %g at order %zu", error, n);
}

static ekiln_status test_at(ek_stream *payer, ek_method method, kg_storage storage, size_t order,
                            size_t panel)
{
    const double start = ek_now_ms();
    float *matrices = calloc(2 * order * order, sizeof *matrices);
    double *vectors = calloc((2 * PROBES + 2) * kg_padded(order), sizeof *vectors);
    self_test test = {order, panel};
    ekiln_status status =
        matrices && vectors ? ek_stream_create_beside(&test.stream, payer) : EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK) {
        test.matrices[0] = matrices;
        test.matrices[1] = matrices + order * order;
        test.images = vectors;
        test.spare = vectors + 2 * PROBES * kg_padded(order);
        status = multiply_on_device(&test, method, storage);
        ek_stream_destroy(&test.stream);
    }
    if (status == EKILN_OK)
        status = compare(&test, storage);
    ek_pay_for_test(payer, &test.stream, start);
    free(matrices);
    free(vectors);
    return status;
}

ekiln_status ek_self_test(ek_stream *payer, ek_method method, kg_storage storage)
{
    if (method != EK_CLBLAST)
        return test_at(payer, method, storage, SMALL_ORDER, 0);
    /* One panel is large, and those of the ragged last block are small. */
    const size_t panel = ek_clblast_large_panel(payer, storage);
    return test_at(payer, method, storage, panel + SMALL_ORDER % KG_BLOCK, panel);
}
