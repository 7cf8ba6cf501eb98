/* One product on each engine. Ours compute half the blocks, and also read an addend. */
#include "bench/bench.h"
#include "bench/peers.h"
#include "src/blas/engine.h"
#include "src/blas/operand.h"

#include <math.h>

enum {
    SAMPLES = 400
};

typedef struct our_job {
    ek_stream stream;
    ek_multiplier multiplier;
    ek_buffer buffers[2];
    ek_product product;
} our_job;

/* Of a * a + addend * a, at random entries. Frees the result. */
static double sampled_error(const double *a, size_t n, double addend, double *result)
{
    uint64_t seed = 1;
    double error = 0;
    double norm = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const size_t i = (size_t)(uniform(&seed) * (double)n);
        const size_t j = (size_t)(uniform(&seed) * (double)n);
        long double wanted = addend * a[i * n + j];
        for (size_t k = 0; k < n; k++)
            wanted += (long double)a[i * n + k] * a[j * n + k];
        error = hypot(error, (double)(result[i * n + j] - wanted));
        norm = hypot(norm, (double)wanted);
    }
    free(result);
    REQUIRE(error < 2e-3 * norm);
    return error / norm;
}

static void run_ours(void *user)
{
    our_job *job = user;
    ek_multiply(&job->multiplier, &job->product);
    REQUIRE(!ek_stream_wait(&job->stream));
}

static measurement measure_ours(const bench *b, ekiln_context *context, ekiln_engine engine,
                                kg_storage storage, const double *a, size_t n)
{
    our_job job = {.multiplier = {.stream = &job.stream,
                                  .order = n,
                                  .resident_groups = b->device.compute_units}};
    const ek_method method = context ? ek_method_expected(context, engine, n, storage) : EK_METHODS;
    if (method == EK_METHODS)
        return (measurement){NAN, NAN};
    REQUIRE(!ek_stream_create(&job.stream, context, UINT64_MAX));
    const bool f64 = storage == KG_DOUBLE;
    const ek_operand operand = {{.buffer = device_copy(b, a, n * n, f64), .leading = n}, n, f64};
    ek_packed packed[2];
    for (size_t i = 0; i < 2; i++)
        packed[i] = (ek_packed){
            ek_reserve(&job.stream, &job.buffers[i], kg_storage_bytes(storage, kg_padded(n))),
            storage, ek_scale_for(1), 0};
    ek_pack(&job.stream, &operand, &(ek_low_rank){0}, &packed[0]);
    job.product = (ek_product){method,
                               storage,
                               packed[0].memory,
                               packed[0].memory,
                               packed[0].memory,
                               packed[1].memory,
                               1 / packed[0].scale,
                               0.5,
                               0};
    const double ms = median_ms(NULL, run_ours, &job);

    ek_unpack(&job.stream, &operand, &(ek_blend){.weight = 1, .matrix = packed[1]}, &operand.view);
    REQUIRE(!ek_stream_wait(&job.stream));
    const double error =
        sampled_error(a, n, job.product.beta, host_copy(b, operand.view.buffer, n * n, f64));
    ek_stream_destroy(&job.stream);
    clReleaseMemObject(operand.view.buffer);
    return (measurement){ms, error};
}

static measurement measure_cublas(const bench *b, kg_storage storage, const double *a, size_t n)
{
    if (!b->cuda || storage == KG_SPLIT)
        return (measurement){NAN, NAN};
    double *result = NULL;
    const double ms = b->cuda->square(a, n, kg_storage_bytes(storage, 1), &result);
    return (measurement){ms, sampled_error(a, n, 0, result)};
}

void product_table(const bench *b)
{
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.opencl_context = ekiln_context_opencl(b->context);
    options.avoided_features = EKILN_FEATURE_WARPGROUP_UNITS;
    ekiln_context *without_wgmma = NULL;
    REQUIRE(!ekiln_context_create(&options, &without_wgmma));
    puts("\n| Order | Rung | Matrix units | Without wgmma | Tiled | CLBlast | cuBLAS GEMM "
         "|\n|---|---|---|---|---|---|---|");
    for (size_t n = 1024; n <= (b->device.is_gpu ? 8192 : 1024); n *= 8) {
        double *a = gaussian_matrix(n, 1);
        round_to_f32(a, n);
        for (kg_storage storage = 0; storage < KG_STORAGES; storage++) {
            printf("| %zu | %s |", n,
                   ekiln_precision_name((ekiln_precision)(EKILN_PRECISION_HALF + storage)));
            print_measurement(
                measure_ours(b, b->context, EKILN_ENGINE_MATRIX_UNITS, storage, a, n));
            print_measurement(measure_ours(b, storage <= KG_SPLIT ? without_wgmma : NULL,
                                           EKILN_ENGINE_MATRIX_UNITS, storage, a, n));
            print_measurement(measure_ours(b, b->context, EKILN_ENGINE_TILED, storage, a, n));
            print_measurement(measure_ours(b, b->context, EKILN_ENGINE_CLBLAST, storage, a, n));
            print_measurement(measure_cublas(b, storage, a, n));
            putchar('\n');
        }
        free(a);
    }
    ekiln_context_destroy(without_wgmma);
}
