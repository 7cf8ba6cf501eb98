#include "src/product/self_test.h"

#include "src/product/operand.h"

#include <math.h>
#include <stdlib.h>

/* Three blocks, the last of them ragged, and past one restart of the sums. */
enum {
    ORDER = 360,
    PADDED = 384,
    PROBES = 8
};

static const double ALPHA = 0.25, BETA = -1.5, GAMMA = 3;

typedef struct self_test {
    ek_stream stream;
    ek_multiplier multiplier;
    ek_buffer upload, packed[3], vectors;
    float matrices[2][ORDER][ORDER];
    double images[2][PROBES][PADDED]; /* z, then C z */
} self_test;

/* Symmetric circulants commute, so their product is symmetric too. */
static void fill_circulant(float matrix[ORDER][ORDER], int variant)
{
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j < ORDER; j++) {
            const int distance = abs(i - j) < ORDER / 2 ? abs(i - j) : ORDER - abs(i - j);
            matrix[i][j] = (float)sin(variant + (0.7 + variant) * distance * distance);
        }
}

static void apply(float matrix[ORDER][ORDER], const double *in, double *out)
{
    for (int i = 0; i < ORDER; i++) {
        out[i] = 0;
        for (int j = 0; j < ORDER; j++)
            out[i] += matrix[i][j] * in[j];
    }
}

static ekiln_status multiply_on_device(self_test *test, ek_method method, kg_storage storage)
{
    ek_stream *stream = &test->stream;
    ek_packed packed[3];
    for (int i = 0; i < 3; i++)
        packed[i] =
            (ek_packed){ek_reserve(stream, &test->packed[i], kg_storage_bytes(storage, PADDED)),
                        storage, 64, 0, ek_uses_matrix_units(method)};
    cl_mem upload = ek_reserve(stream, &test->upload, sizeof *test->matrices);
    for (int i = 0; i < 2; i++) {
        fill_circulant(test->matrices[i], i);
        ek_write(stream, upload, sizeof *test->matrices, test->matrices[i]);
        ek_pack(stream, &(ek_operand){.view = {.buffer = upload, .leading = ORDER}, .order = ORDER},
                &(ek_low_rank){0}, &packed[i]);
    }
    /* With two groups, each takes several jobs, of both widths. */
    test->multiplier = (ek_multiplier){.stream = stream, .order = ORDER, .resident_groups = 2};
    ek_multiply(&test->multiplier,
                &(ek_product){method, storage, packed[0].memory, packed[1].memory, packed[1].memory,
                              packed[2].memory, ALPHA / 64, BETA, GAMMA * 64});

    const ek_vectors vectors =
        ek_vectors_reserve(stream, &test->vectors, ORDER, storage == KG_DOUBLE, (size_t)2 * PROBES);
    ek_fill_probes(stream, ek_slice(vectors, 0, PROBES), 1, 1);
    ek_apply_packed(stream, &packed[2], ek_slice(vectors, 0, PROBES), 1,
                    ek_slice(vectors, PROBES, PROBES));
    return ek_read_reals(stream, vectors.memory, vectors.f64, vectors.count * PADDED,
                         **test->images);
}

static ekiln_status compare(self_test *test, kg_storage storage)
{
    static const double tolerances[KG_STORAGES] = {2e-3, 2e-5, 2e-5, 1e-12};
    double error = 0;
    double norm = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        const double *z = test->images[0][probe];
        double bz[ORDER];
        double abz[ORDER];
        apply(test->matrices[1], z, bz);
        apply(test->matrices[0], bz, abz);
        for (int i = 0; i < PADDED; i++) {
            const double wanted = i < ORDER ? ALPHA * abz[i] + BETA * bz[i] + GAMMA * z[i] : 0;
            error += pow(test->images[1][probe][i] - wanted, 2);
            norm += wanted * wanted;
        }
    }
    error = sqrt(error / norm);
    if (error <= tolerances[storage])
        return EKILN_OK;
    return EK_FAIL(EKILN_DRIVER_ERROR, "a known product came out with a relative error of %g",
                   error);
}

ekiln_status ek_self_test(ek_stream *payer, ek_method method, kg_storage storage)
{
    self_test *test = calloc(1, sizeof *test);
    if (!test)
        return EK_FAIL_HOST_MEMORY();
    const double start = ek_now_ms();
    ekiln_status status = ek_stream_create(&test->stream, payer->context, UINT64_MAX);
    if (status == EKILN_OK) {
        status = multiply_on_device(test, method, storage);
        ek_stream_destroy(&test->stream);
    }
    if (status == EKILN_OK)
        status = compare(test, storage);
    ek_pay_for_test(payer, &test->stream, start);
    free(test);
    return status;
}
