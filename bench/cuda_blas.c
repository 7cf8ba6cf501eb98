#include "bench/blas_case.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

typedef struct blas_run {
    const blas_case *problem;
    cublasHandle_t blas;
    void *a, *b, *c;
} blas_run;

/* Column-major, so it computes C' = B' A. It has no symm for batches or halves. */
static cublasStatus_t enqueue(const blas_run *run)
{
    const blas_case *problem = run->problem;
    const int n = (int)problem->order;
    const int m = (int)problem->columns;
    const bool f64 = problem->dtype == EKILN_F64;
    const void *one = f64 ? (const void *)&(double){1} : &(float){1};
    const void *zero = &(double){0};
    const bool symmetric = problem->batch == 1 && !problem->general;
    if (symmetric && f64)
        return cublasDsymm(run->blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, m, n, one, run->a,
                           n, run->b, m, zero, run->c, m);
    if (symmetric && problem->dtype == EKILN_F32)
        return cublasSsymm(run->blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, m, n, one, run->a,
                           n, run->b, m, zero, run->c, m);
    const cudaDataType type =
        (const cudaDataType[]){CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF}[problem->dtype];
    const long long stride = (long long)m * n;
    return cublasGemmStridedBatchedEx(
        run->blas, CUBLAS_OP_N, problem->transposed ? CUBLAS_OP_T : CUBLAS_OP_N, m, n, n, one,
        run->b, type, m, stride, run->a, type, n, (long long)n * n, zero, run->c, type, m, stride,
        (int)problem->batch, f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

static void run_and_wait(void *user)
{
    const blas_run *run = user;
    for (int i = 0; i < blas_repeats(run->problem); i++)
        REQUIRE(!enqueue(run));
    REQUIRE(!cudaDeviceSynchronize());
}

double cublas_product(const blas_case *problem)
{
    const size_t a_bytes = blas_bytes(problem, problem->order);
    const size_t bytes = blas_bytes(problem, problem->columns);
    blas_run run = {problem};
    REQUIRE(!cublasCreate(&run.blas) && !cudaMalloc(&run.a, a_bytes) &&
            !cudaMalloc(&run.b, bytes) && !cudaMalloc(&run.c, bytes));
    REQUIRE(!cudaMemcpy(run.a, problem->a, a_bytes, cudaMemcpyHostToDevice) &&
            !cudaMemcpy(run.b, problem->b, bytes, cudaMemcpyHostToDevice));
    const double ms = median_ms(NULL, run_and_wait, &run) / blas_repeats(problem);
    REQUIRE(!cudaMemcpy(problem->c, run.c, bytes, cudaMemcpyDeviceToHost));
    cudaFree(run.a);
    cudaFree(run.b);
    cudaFree(run.c);
    cublasDestroy(run.blas);
    return ms;
}
