#include "bench/peers.h"
#include "src/base/platform.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>

enum {
    MOST_BATCHED_SVD = 32,
    MOST_LOOPED = 1024
};

enum {
    INPUT,
    A,
    U,
    V,
    VALUES,
    INFO,
    ARRAYS
};

typedef struct cuda_batch {
    const test_batch *problem;
    cusolverDnHandle_t solver;
    cublasHandle_t blas;
    gesvdjInfo_t svd;
    int n, count, work_count;
    size_t bytes, work_bytes, host_work_bytes;
    char *arrays[ARRAYS];
    void *work, *host_work;
} cuda_batch;

static cudaDataType type_of(const cuda_batch *c)
{
    return c->problem->f64 ? CUDA_R_64F : CUDA_R_32F;
}

static void restore(void *user)
{
    const cuda_batch *c = user;
    REQUIRE(!cudaMemcpy(c->arrays[A], c->arrays[INPUT], c->bytes, cudaMemcpyDeviceToDevice) &&
            !cudaDeviceSynchronize());
}

#define SVD_ARGS(c, i)                                                                             \
    (c)->n, (c)->n, item(c, A, i), (c)->n, item(c, VALUES, i), item(c, U, i), (c)->n,              \
        item(c, V, i), (c)->n
#define BY_TYPE(c, routine, ...)                                                                   \
    ((c)->problem->f64 ? cusolverDnD##routine((c)->solver, CUSOLVER_EIG_MODE_VECTOR, __VA_ARGS__)  \
                       : cusolverDnS##routine((c)->solver, CUSOLVER_EIG_MODE_VECTOR, __VA_ARGS__))
#define EIGH_ARGS(c)                                                                               \
    (c)->solver, NULL, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, (c)->n, type_of(c),       \
        (c)->arrays[A], (c)->n, type_of(c), (c)->arrays[VALUES], type_of(c)

static void *item(const cuda_batch *c, size_t array, int index)
{
    return c->arrays[array] +
           c->bytes / (size_t)c->count / (size_t)(array == VALUES ? c->n : 1) * (size_t)index;
}

static void decompose(void *user)
{
    const cuda_batch *c = user;
    int *info = item(c, INFO, 0);
    if (c->problem->task != BATCH_SVD)
        REQUIRE(!cusolverDnXsyevBatched(EIGH_ARGS(c), c->work, c->work_bytes, c->host_work,
                                        c->host_work_bytes, info, c->count));
    else if (c->n <= MOST_BATCHED_SVD)
        REQUIRE(!BY_TYPE(c, gesvdjBatched, SVD_ARGS(c, 0), c->work, c->work_count, info, c->svd,
                         c->count));
    for (int i = 0; c->problem->task == BATCH_SVD && c->n > MOST_BATCHED_SVD && i < c->count; i++)
        REQUIRE(!BY_TYPE(c, gesvdj, 1, SVD_ARGS(c, i), c->work, c->work_count, info, c->svd));
    const long long stride = (long long)c->n * c->n;
    if (c->problem->task == BATCH_PSD)
        REQUIRE(!cublasGemmStridedBatchedEx(
            c->blas, CUBLAS_OP_N, CUBLAS_OP_T, c->n, c->n, c->n,
            c->problem->f64 ? (void *)&(double){1} : &(float){1}, c->arrays[A], type_of(c), c->n,
            stride, c->arrays[A], type_of(c), c->n, stride, &(double){0}, c->arrays[U], type_of(c),
            c->n, stride, c->count, c->problem->f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
            CUBLAS_GEMM_DEFAULT));
    REQUIRE(!cudaDeviceSynchronize());
}

static void allocate_work(cuda_batch *c)
{
    if (c->problem->task != BATCH_SVD)
        REQUIRE(!cusolverDnXsyevBatched_bufferSize(EIGH_ARGS(c), &c->work_bytes,
                                                   &c->host_work_bytes, c->count));
    else if (c->n <= MOST_BATCHED_SVD)
        REQUIRE(!BY_TYPE(c, gesvdjBatched_bufferSize, SVD_ARGS(c, 0), &c->work_count, c->svd,
                         c->count));
    else
        REQUIRE(!BY_TYPE(c, gesvdj_bufferSize, 1, SVD_ARGS(c, 0), &c->work_count, c->svd));
    REQUIRE(!cudaMalloc(&c->work, c->work_bytes + (size_t)c->work_count * sizeof(double)));
    c->host_work = new_doubles(c->host_work_bytes / sizeof(double) + 1);
}

/* A loop takes seconds, so it runs once, after one matrix has warmed it up. */
static double time_loop(cuda_batch *c)
{
    cuda_batch one = *c;
    one.count = 1;
    restore(c);
    decompose(&one);
    restore(c);
    const double start = ek_now_ms();
    decompose(c);
    return ek_now_ms() - start;
}

static double *download(const cuda_batch *c, size_t array)
{
    const size_t share = array == VALUES ? (size_t)c->n : 1;
    const size_t count = c->problem->count * c->problem->order * c->problem->order / share;
    void *typed = new_doubles(count);
    REQUIRE(!cudaMemcpy(typed, c->arrays[array], c->bytes / share, cudaMemcpyDeviceToHost));
    double *wide = widened_copy(typed, count, c->problem->f64);
    free(typed);
    return wide;
}

measurement cusolver_batch(const test_batch *problem)
{
    const bool loops = problem->task == BATCH_SVD && problem->order > MOST_BATCHED_SVD;
    const size_t entries = problem->count * problem->order * problem->order;
    if (loops && problem->count > MOST_LOOPED)
        return (measurement){NAN, NAN};
    cuda_batch c = {problem, .n = (int)problem->order, .count = (int)problem->count,
                    .bytes = entries * (problem->f64 ? 8 : 4)};
    for (size_t i = 0; i < ARRAYS; i++)
        REQUIRE(!cudaMalloc((void **)&c.arrays[i], c.bytes));
    void *typed = typed_copy(problem->a, entries, problem->f64);
    REQUIRE(!cudaMemcpy(c.arrays[INPUT], typed, c.bytes, cudaMemcpyHostToDevice) &&
            !cusolverDnCreate(&c.solver) && !cublasCreate(&c.blas) &&
            !cusolverDnCreateGesvdjInfo(&c.svd));
    free(typed);
    allocate_work(&c);
    measurement m = {loops ? time_loop(&c) : median_ms(restore, decompose, &c), NAN};
    if (problem->task != BATCH_PSD)
        m.error = batch_error(problem, download(&c, VALUES),
                              download(&c, problem->task == BATCH_SVD ? U : A),
                              problem->task == BATCH_SVD ? download(&c, V) : NULL, false);
    for (size_t i = 0; i < ARRAYS; i++)
        cudaFree(c.arrays[i]);
    cudaFree(c.work);
    free(c.host_work);
    cusolverDnDestroyGesvdjInfo(c.svd);
    cublasDestroy(c.blas);
    cusolverDnDestroy(c.solver);
    return m;
}
