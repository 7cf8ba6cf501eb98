#include "bench/bench.h"
#include "bench/peers.h"

#include <CL/cl_half.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>

typedef struct cuda_run {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    int n;
    size_t entry_bytes;
    void *input, *vectors, *values, *result, *info, *host_values;
    void *work, *host_work;
    size_t work_bytes, host_work_bytes;
    double exponent;
} cuda_run;

static void *allocate(size_t bytes)
{
    void *memory = NULL;
    REQUIRE(!cudaMalloc(&memory, bytes));
    return memory;
}

static size_t matrix_bytes(const cuda_run *problem)
{
    return (size_t)problem->n * (size_t)problem->n * problem->entry_bytes;
}

static cudaDataType type_of(size_t entry_bytes)
{
    return entry_bytes == 2 ? CUDA_R_16F : entry_bytes == 4 ? CUDA_R_32F : CUDA_R_64F;
}

static cuda_run begin(const double *a, size_t n, size_t entry_bytes)
{
    cuda_run problem = {.n = (int)n, .entry_bytes = entry_bytes};
    void *typed = typed_copy(a, n * n, entry_bytes == 8);
    for (size_t i = 0; entry_bytes == 2 && i < n * n; i++)
        ((cl_half *)typed)[i] = cl_half_from_double(a[i], CL_HALF_RTE);
    problem.input = allocate(matrix_bytes(&problem));
    problem.result = allocate(matrix_bytes(&problem));
    REQUIRE(!cudaMemcpy(problem.input, typed, matrix_bytes(&problem), cudaMemcpyHostToDevice) &&
            !cublasCreate(&problem.blas));
    free(typed);
    return problem;
}

static void *end(cuda_run *problem)
{
    void *result = new_doubles(matrix_bytes(problem) / sizeof(double));
    REQUIRE(!cudaMemcpy(result, problem->result, matrix_bytes(problem), cudaMemcpyDeviceToHost));
    void *owned[] = {problem->input,  problem->vectors, problem->values,
                     problem->result, problem->info,    problem->work};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        cudaFree(owned[i]);
    cublasDestroy(problem->blas);
    return result;
}

static void restore(void *user)
{
    cuda_run *problem = user;
    REQUIRE(!cudaMemcpy(problem->vectors, problem->input, matrix_bytes(problem),
                        cudaMemcpyDeviceToDevice) &&
            !cudaDeviceSynchronize());
}

/* Replaces the eigenvalues by the roots of their powers, and returns how many are not positive. */
static int take_roots(cuda_run *problem)
{
    const size_t bytes = (size_t)problem->n * problem->entry_bytes;
    REQUIRE(!cudaMemcpy(problem->host_values, problem->values, bytes, cudaMemcpyDeviceToHost));
    float *singles = problem->host_values;
    double *doubles = problem->host_values;
    int skipped = 0;
    for (int i = 0; i < problem->n; i++) {
        const double value = problem->entry_bytes == 8 ? doubles[i] : singles[i];
        const double root = value > 0 ? pow(value, problem->exponent / 2) : 0;
        skipped += value <= 0;
        if (problem->entry_bytes == 8)
            doubles[i] = root;
        else
            singles[i] = (float)root;
    }
    REQUIRE(!cudaMemcpy(problem->values, problem->host_values, bytes, cudaMemcpyHostToDevice));
    return skipped;
}

static void project(void *user)
{
    cuda_run *problem = user;
    const int n = problem->n;
    const cudaDataType type = type_of(problem->entry_bytes);
    REQUIRE(!cusolverDnXsyevd(problem->solver, NULL, CUSOLVER_EIG_MODE_VECTOR,
                              CUBLAS_FILL_MODE_LOWER, n, type, problem->vectors, n, type,
                              problem->values, type, problem->work, problem->work_bytes,
                              problem->host_work, problem->host_work_bytes, problem->info));
    const int skipped = take_roots(problem);
    const int k = n - skipped;
    void *v = (char *)problem->vectors + (size_t)skipped * (size_t)n * problem->entry_bytes;
    void *roots = (char *)problem->values + (size_t)skipped * problem->entry_bytes;
    if (type == CUDA_R_64F)
        REQUIRE(!cublasDdgmm(problem->blas, CUBLAS_SIDE_RIGHT, n, k, v, n, roots, 1, v, n) &&
                !cublasDsyrk(problem->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, k, &(double){1},
                             v, n, &(double){0}, problem->result, n));
    else
        REQUIRE(!cublasSdgmm(problem->blas, CUBLAS_SIDE_RIGHT, n, k, v, n, roots, 1, v, n) &&
                !cublasSsyrk(problem->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, k, &(float){1},
                             v, n, &(float){0}, problem->result, n));
    REQUIRE(!cudaDeviceSynchronize());
}

static double cusolver_power(stopwatch *timer, const double *a, size_t n, bool f64, double exponent,
                             double **result)
{
    cuda_run problem = begin(a, n, f64 ? 8 : 4);
    problem.exponent = exponent;
    const cudaDataType type = type_of(problem.entry_bytes);
    problem.vectors = allocate(matrix_bytes(&problem));
    problem.values = allocate(n * problem.entry_bytes);
    problem.info = allocate(sizeof(int));
    problem.host_values = new_doubles(n);
    REQUIRE(!cusolverDnCreate(&problem.solver));
    REQUIRE(!cusolverDnXsyevd_bufferSize(problem.solver, NULL, CUSOLVER_EIG_MODE_VECTOR,
                                         CUBLAS_FILL_MODE_LOWER, problem.n, type, problem.vectors,
                                         problem.n, type, problem.values, type, &problem.work_bytes,
                                         &problem.host_work_bytes));
    problem.work = allocate(problem.work_bytes);
    problem.host_work = new_doubles(problem.host_work_bytes / sizeof(double));
    const double ms = timer(restore, project, &problem);
    cusolverDnDestroy(problem.solver);
    free(problem.host_values);
    free(problem.host_work);
    *result = full_from_lower(end(&problem), n, f64);
    return ms;
}

static void square(void *user)
{
    cuda_run *problem = user;
    const int n = problem->n;
    const bool f64 = problem->entry_bytes == 8;
    const cudaDataType type = type_of(problem->entry_bytes);
    const double wide_one = 1;
    const float narrow_one = 1;
    const void *one = f64 ? (const void *)&wide_one : &narrow_one;
    REQUIRE(!cublasGemmEx(problem->blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, one, problem->input,
                          type, n, problem->input, type, n, &(double){0}, problem->result, type, n,
                          f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    REQUIRE(!cudaDeviceSynchronize());
}

static double cublas_square(const double *a, size_t n, size_t entry_bytes, double **result)
{
    cuda_run problem = begin(a, n, entry_bytes);
    const double ms = median_ms(NULL, square, &problem);
    void *typed = end(&problem);
    *result = entry_bytes == 2 ? new_doubles(n * n) : widened_copy(typed, n * n, entry_bytes == 8);
    for (size_t i = 0; entry_bytes == 2 && i < n * n; i++)
        (*result)[i] = cl_half_to_float(((cl_half *)typed)[i]);
    free(typed);
    return ms;
}

const cuda_peers CUDA_PEERS = {cublas_square, cusolver_batch, cusolver_power};
