/* symm and gemm beside CLBlast, cuBLAS and a copy of as many bytes. */
#include "bench/blas_case.h"

#include "src/cli/halves.h"

#include <eigenkiln/gemm.h>
#include <eigenkiln/symm.h>
#ifdef WITH_CLBLAST
#include <clblast_c.h>
#endif

enum {
    SAMPLES = 400
};

typedef struct device_run {
    const bench *b;
    const blas_case *problem;
    cl_mem a, x, c; /* x is B */
    void (*enqueue)(struct device_run *run);
    ekiln_symm *plan;
    ekiln_symm_report report;
    ekiln_gemm *gemm;
    ekiln_gemm_report gemm_report;
} device_run;

static double get(const blas_case *problem, const void *array, size_t i)
{
    return problem->dtype == EKILN_F64 ? ((const double *)array)[i]
           : problem->dtype == EKILN_F32
               ? ((const float *)array)[i]
               : from_16_bits(((const uint16_t *)array)[i], problem->dtype);
}

/* Uniform in [-1, 1), from a hash, so that an entry and its mirror image need no look-up. */
static void *random_matrices(const blas_case *problem, size_t columns, bool symmetric)
{
    void *array = new_doubles(blas_bytes(problem, columns) / sizeof(double) + 1);
    for (size_t line = 0, at = 0; line < problem->batch * problem->order; line++)
        for (size_t i = line % problem->order, j = 0; j < columns; j++, at++) {
            uint64_t bits =
                (symmetric && j > i ? (line - i + j) * columns + i : at) * 2 + symmetric;
            for (int round = 0; round < 3; round++)
                bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
            const double value = (double)(int64_t)(bits >> 11) * 0x1p-52 - 1;
            if (problem->dtype == EKILN_F64)
                ((double *)array)[at] = value;
            else if (problem->dtype == EKILN_F32)
                ((float *)array)[at] = (float)value;
            else
                ((uint16_t *)array)[at] = to_16_bits(value, problem->dtype);
        }
    return array;
}

/* Clears C, so that nothing passes on another's result. */
static measurement checked(const blas_case *problem, double ms)
{
    uint64_t seed = 1;
    double error = 0;
    double norm = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const size_t line = (size_t)(uniform(&seed) * (double)(problem->batch * problem->order));
        const size_t j = (size_t)(uniform(&seed) * (double)problem->columns);
        const size_t first = line - line % problem->order;
        long double wanted = 0;
        for (size_t k = 0; k < problem->order; k++)
            wanted += (long double)get(problem, problem->a, line * problem->order + k) *
                      get(problem, problem->b, (first + k) * problem->columns + j);
        error =
            hypot(error, (double)(get(problem, problem->c, line * problem->columns + j) - wanted));
        norm = hypot(norm, (double)wanted);
    }
    memset(problem->c, 0, blas_bytes(problem, problem->columns));
    REQUIRE(error < (problem->dtype == EKILN_BF16 ? 4e-3 : 2e-3) * norm);
    return (measurement){ms, error / norm};
}

static void run_and_wait(void *user)
{
    device_run *run = user;
    for (int i = 0; i < blas_repeats(run->problem); i++)
        run->enqueue(run);
    REQUIRE(!clFinish(run->b->queue));
}

static double time_of(device_run *run, void (*enqueue)(device_run *run))
{
    run->enqueue = enqueue;
    return median_ms(NULL, run_and_wait, run) / blas_repeats(run->problem);
}

static measurement measure(device_run *run, void (*enqueue)(device_run *run))
{
    const size_t bytes = blas_bytes(run->problem, run->problem->columns);
    REQUIRE(
        !clEnqueueFillBuffer(run->b->queue, run->c, &(cl_ushort){0}, 2, 0, bytes, 0, NULL, NULL));
    const double ms = time_of(run, enqueue);
    REQUIRE(!clEnqueueReadBuffer(run->b->queue, run->c, CL_TRUE, 0, bytes, run->problem->c, 0, NULL,
                                 NULL));
    return checked(run->problem, ms);
}

static void enqueue_ours(device_run *run)
{
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = run->b->queue;
    const ekiln_view views[] = {EKILN_VIEW_INIT(run->a), EKILN_VIEW_INIT(run->x),
                                EKILN_VIEW_INIT(run->c)};
    REQUIRE(!(run->gemm ? ekiln_gemm_run(run->gemm, &launch, 1, &views[0], &views[1], 0, &views[2],
                                         &run->gemm_report)
                        : ekiln_symm_run(run->plan, &launch, 1, &views[0], &views[1], 0, &views[2],
                                         &run->report)));
}

static measurement measure_ours(device_run *run, ekiln_symm_variant variant)
{
    ekiln_symm_options options = EKILN_SYMM_OPTIONS_INIT;
    options.rows = run->problem->order;
    options.columns = run->problem->columns;
    options.batch = run->problem->batch;
    options.dtype = run->problem->dtype;
    options.variant = variant;
    REQUIRE(!ekiln_symm_create(run->b->context, &options, &run->plan));
    const measurement ours = measure(run, enqueue_ours);
    ekiln_symm_destroy(run->plan);
    return ours;
}

#ifdef WITH_CLBLAST
/* It has no symm for batches. */
static void enqueue_clblast(device_run *run)
{
    const size_t n = run->problem->order;
    const size_t m = run->problem->columns;
    cl_command_queue queue = run->b->queue;
    const CLBlastTranspose form =
        run->problem->transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
    if (run->problem->general && run->problem->dtype == EKILN_F64)
        REQUIRE(!CLBlastDgemm(CLBlastLayoutRowMajor, form, CLBlastTransposeNo, n, m, n, 1, run->a,
                              0, n, run->x, 0, m, 0, run->c, 0, m, &queue, NULL));
    else if (run->problem->general && run->problem->batch == 1)
        REQUIRE(!CLBlastSgemm(CLBlastLayoutRowMajor, form, CLBlastTransposeNo, n, m, n, 1, run->a,
                              0, n, run->x, 0, m, 0, run->c, 0, m, &queue, NULL));
    else if (run->problem->batch > 1)
        REQUIRE(!CLBlastSgemmStridedBatched(
            CLBlastLayoutRowMajor, form, CLBlastTransposeNo, n, m, n, 1, run->a, 0, n, n * n,
            run->x, 0, m, n * m, 0, run->c, 0, m, n * m, run->problem->batch, &queue, NULL));
    else if (run->problem->dtype == EKILN_F64)
        REQUIRE(!CLBlastDsymm(CLBlastLayoutRowMajor, CLBlastSideLeft, CLBlastTriangleLower, n, m, 1,
                              run->a, 0, n, run->x, 0, m, 0, run->c, 0, m, &queue, NULL));
    else
        REQUIRE(!CLBlastSsymm(CLBlastLayoutRowMajor, CLBlastSideLeft, CLBlastTriangleLower, n, m, 1,
                              run->a, 0, n, run->x, 0, m, 0, run->c, 0, m, &queue, NULL));
}
#endif

/* Returns the faster one's time. */
static double print_peers(device_run *run)
{
    measurement peers[2] = {{NAN, NAN}, {NAN, NAN}};
#ifdef WITH_CLBLAST
    if (run->problem->dtype <= EKILN_F64 && run->problem->batch <= 32768)
        peers[0] = measure(run, enqueue_clblast);
#endif
#ifdef WITH_CUDA
    if (run->b->cuda)
        peers[1] = checked(run->problem, cublas_product(run->problem));
#endif
    (void)run;
    print_measurement(peers[0]);
    print_measurement(peers[1]);
    return fmin(peers[0].ms, peers[1].ms);
}

/* Half of one triangle, B and C, since a copy reads and writes each byte. */
static size_t copied_bytes(const blas_case *problem)
{
    return (blas_bytes(problem, problem->order + 1) / 2 +
            2 * blas_bytes(problem, problem->columns)) /
           32 * 16;
}

static void enqueue_copy(device_run *run)
{
    REQUIRE(!clEnqueueCopyBuffer(run->b->queue, run->a, run->c, 0, 0, copied_bytes(run->problem), 0,
                                 NULL, NULL));
}

/* With room for the copy too. */
static cl_mem buffer_for(const bench *b, const blas_case *problem, const void *data, size_t columns)
{
    const size_t bytes = blas_bytes(problem, columns);
    cl_mem buffer = clCreateBuffer(ekiln_context_opencl(b->context), 0,
                                   bytes + copied_bytes(problem), NULL, NULL);
    REQUIRE(buffer &&
            !clEnqueueWriteBuffer(b->queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
    return buffer;
}

static void print_symm(device_run *run)
{
    const measurement ours = measure_ours(run, EKILN_SYMM_AUTO);
    printf(" %s |", ekiln_symm_variant_name(run->report.variant));
    print_measurement(ours);
    print_measurement(run->report.variant == EKILN_SYMM_MATRIX_UNITS
                          ? measure_ours(run, EKILN_SYMM_TILED)
                          : (measurement){NAN, NAN});
    print_peers(run);
    printf(" %.3f |\n", time_of(run, enqueue_copy));
}

static void print_gemm(device_run *run)
{
    const blas_case *problem = run->problem;
    const ekiln_gemm_options options = {sizeof options,
                                        problem->order,
                                        problem->columns,
                                        problem->order,
                                        problem->batch,
                                        problem->dtype,
                                        .transpose_a = (ekiln_transpose)problem->transposed,
                                        .precision = problem->precision,
                                        .memory_limit = UINT64_MAX};
    REQUIRE(!ekiln_gemm_create(run->b->context, &options, &run->gemm));
    const measurement ours = measure(run, enqueue_ours);
    ekiln_gemm_destroy(run->gemm);
    printf(" %s | %s |",
           problem->transposed  ? "Aᵀ"
           : problem->precision ? "split"
                                : "",
           run->gemm_report.kernel);
    print_measurement(ours);
    const double peer_ms = print_peers(run);
    printf(isnan(peer_ms) ? " |\n" : " %.2f |\n", peer_ms / ours.ms);
}

static void print_row(const bench *b, blas_case problem)
{
    if ((problem.dtype == EKILN_F64 && !b->device.has_f64) ||
        (problem.precision && !b->device.has_matrix_units))
        return;
    problem.a = random_matrices(&problem, problem.order, true);
    problem.b = random_matrices(&problem, problem.columns, false);
    problem.c = new_doubles(blas_bytes(&problem, problem.columns) / sizeof(double) + 1);
    device_run run = {b,
                      &problem,
                      buffer_for(b, &problem, problem.a, problem.order),
                      buffer_for(b, &problem, problem.b, problem.columns),
                      buffer_for(b, &problem, problem.c, problem.columns),
                      .report = EKILN_SYMM_REPORT_INIT,
                      .gemm_report = EKILN_GEMM_REPORT_INIT};
    printf("| %s | %zu | %zu | %zu |", ekiln_dtype_name(problem.dtype), problem.batch,
           problem.order, problem.columns);
    (problem.general ? print_gemm : print_symm)(&run);
    clReleaseMemObject(run.a);
    clReleaseMemObject(run.x);
    clReleaseMemObject(run.c);
    free(problem.a);
    free(problem.b);
    free(problem.c);
}

void symm_table(const bench *b)
{
    const size_t n = b->device.is_gpu ? 8192 : 1024;
    const blas_case cases[] = {
        {EKILN_F32, n, n, 1},         {EKILN_F32, n / 8, n / 8, 1}, {EKILN_F32, n, 64, 1},
        {EKILN_F32, n, 8, 1},         {EKILN_F32, 32, 32, 2 * n},   {EKILN_F32, 8, 8, 32 * n},
        {EKILN_F64, n, n, 1},         {EKILN_F64, n, 8, 1},         {EKILN_F16, n, n, 1},
        {EKILN_F16, n / 8, n / 8, 1}, {EKILN_F16, n, 64, 1},
    };
    puts("\n| Type | Batch | Order | Columns | Variant | Ours | Tiled | CLBlast | cuBLAS | Copy "
         "|\n|---|---|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        print_row(b, cases[i]);
}

void gemm_table(const bench *b)
{
    const size_t n = b->device.is_gpu ? 8192 : 1024;
    const blas_case cases[] = {
        {EKILN_F16, n, n, 1, true},
        {EKILN_F16, n, n, 1, true, true},
        {EKILN_BF16, n, n, 1, true},
        {EKILN_F16, n / 2, n / 2, 1, true},
        {EKILN_F16, n / 4, n / 4, 1, true},
        {EKILN_F16, n / 8, n / 8, 1, true},
        {EKILN_F16, 256, 256, n / 32, true},
        {EKILN_F32, n, n, 1, true},
        {EKILN_F32, n, n, 1, true, .precision = EKILN_PRECISION_SPLIT},
        {EKILN_F32, n / 8, n / 8, 1, true},
        {EKILN_F32, 256, 256, n / 32, true},
        {EKILN_F64, n, n, 1, true},
        {EKILN_F64, n / 8, n / 8, 1, true},
    };
    puts("\n| Type | Batch | Order | Columns | Option | Kernel | Ours | CLBlast | cuBLAS | "
         "Speed-up |\n|---|---|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        print_row(b, cases[i]);
}
