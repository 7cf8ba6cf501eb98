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
} cuda_run;

static void *allocate(size_t bytes)
{
    void *memory = NULL;
    REQUIRE(!cudaMalloc(&memory, bytes));
    return memory;
}

static size_t matrix_bytes(const cuda_run *job)
{
    return (size_t)job->n * (size_t)job->n * job->entry_bytes;
}

static cudaDataType type_of(size_t entry_bytes)
{
    return entry_bytes == 2 ? CUDA_R_16F : entry_bytes == 4 ? CUDA_R_32F : CUDA_R_64F;
}

static cuda_run begin(const double *a, size_t n, size_t entry_bytes)
{
    cuda_run job = {.n = (int)n, .entry_bytes = entry_bytes};
    void *typed = typed_copy(a, n * n, entry_bytes == 8);
    for (size_t i = 0; entry_bytes == 2 && i < n * n; i++)
        ((cl_half *)typed)[i] = cl_half_from_double(a[i], CL_HALF_RTE);
    job.input = allocate(matrix_bytes(&job));
    job.result = allocate(matrix_bytes(&job));
    REQUIRE(!cudaMemcpy(job.input, typed, matrix_bytes(&job), cudaMemcpyHostToDevice) &&
            !cublasCreate(&job.blas));
    free(typed);
    return job;
}

static void *end(cuda_run *job)
{
    void *result = new_doubles(matrix_bytes(job) / sizeof(double));
    REQUIRE(!cudaMemcpy(result, job->result, matrix_bytes(job), cudaMemcpyDeviceToHost));
    void *owned[] = {job->input, job->vectors, job->values, job->result, job->info, job->work};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        cudaFree(owned[i]);
    cublasDestroy(job->blas);
    return result;
}

static void restore(void *user)
{
    cuda_run *job = user;
    REQUIRE(!cudaMemcpy(job->vectors, job->input, matrix_bytes(job), cudaMemcpyDeviceToDevice) &&
            !cudaDeviceSynchronize());
}

/* Replaces the eigenvalues by their roots, and returns how many are not positive. */
static int take_roots(cuda_run *job)
{
    const size_t bytes = (size_t)job->n * job->entry_bytes;
    REQUIRE(!cudaMemcpy(job->host_values, job->values, bytes, cudaMemcpyDeviceToHost));
    float *singles = job->host_values;
    double *doubles = job->host_values;
    int skipped = 0;
    for (int i = 0; i < job->n; i++)
        skipped += job->entry_bytes == 8 ? (doubles[i] = sqrt(fmax(0, doubles[i]))) == 0
                                         : (singles[i] = sqrtf(fmaxf(0, singles[i]))) == 0;
    REQUIRE(!cudaMemcpy(job->values, job->host_values, bytes, cudaMemcpyHostToDevice));
    return skipped;
}

static void project(void *user)
{
    cuda_run *job = user;
    const int n = job->n;
    const cudaDataType type = type_of(job->entry_bytes);
    REQUIRE(!cusolverDnXsyevd(job->solver, NULL, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER,
                              n, type, job->vectors, n, type, job->values, type, job->work,
                              job->work_bytes, job->host_work, job->host_work_bytes, job->info));
    const int skipped = take_roots(job);
    const int k = n - skipped;
    void *v = (char *)job->vectors + (size_t)skipped * (size_t)n * job->entry_bytes;
    void *roots = (char *)job->values + (size_t)skipped * job->entry_bytes;
    if (type == CUDA_R_64F)
        REQUIRE(!cublasDdgmm(job->blas, CUBLAS_SIDE_RIGHT, n, k, v, n, roots, 1, v, n) &&
                !cublasDsyrk(job->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, k, &(double){1}, v,
                             n, &(double){0}, job->result, n));
    else
        REQUIRE(!cublasSdgmm(job->blas, CUBLAS_SIDE_RIGHT, n, k, v, n, roots, 1, v, n) &&
                !cublasSsyrk(job->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, k, &(float){1}, v,
                             n, &(float){0}, job->result, n));
    REQUIRE(!cudaDeviceSynchronize());
}

static double cusolver_projection(const double *a, size_t n, bool f64, double **result)
{
    cuda_run job = begin(a, n, f64 ? 8 : 4);
    const cudaDataType type = type_of(job.entry_bytes);
    job.vectors = allocate(matrix_bytes(&job));
    job.values = allocate(n * job.entry_bytes);
    job.info = allocate(sizeof(int));
    job.host_values = new_doubles(n);
    REQUIRE(!cusolverDnCreate(&job.solver));
    REQUIRE(!cusolverDnXsyevd_bufferSize(
        job.solver, NULL, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, job.n, type,
        job.vectors, job.n, type, job.values, type, &job.work_bytes, &job.host_work_bytes));
    job.work = allocate(job.work_bytes);
    job.host_work = new_doubles(job.host_work_bytes / sizeof(double));
    const double ms = median_ms(restore, project, &job);
    cusolverDnDestroy(job.solver);
    free(job.host_values);
    free(job.host_work);
    *result = full_from_lower(end(&job), n, f64);
    return ms;
}

static void square(void *user)
{
    cuda_run *job = user;
    const int n = job->n;
    const bool f64 = job->entry_bytes == 8;
    const cudaDataType type = type_of(job->entry_bytes);
    const double wide_one = 1;
    const float narrow_one = 1;
    const void *one = f64 ? (const void *)&wide_one : &narrow_one;
    REQUIRE(!cublasGemmEx(job->blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, one, job->input, type, n,
                          job->input, type, n, &(double){0}, job->result, type, n,
                          f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    REQUIRE(!cudaDeviceSynchronize());
}

static double cublas_square(const double *a, size_t n, size_t entry_bytes, double **result)
{
    cuda_run job = begin(a, n, entry_bytes);
    const double ms = median_ms(NULL, square, &job);
    void *typed = end(&job);
    *result = entry_bytes == 2 ? new_doubles(n * n) : widened_copy(typed, n * n, entry_bytes == 8);
    for (size_t i = 0; entry_bytes == 2 && i < n * n; i++)
        (*result)[i] = cl_half_to_float(((cl_half *)typed)[i]);
    free(typed);
    return ms;
}

const cuda_peers CUDA_PEERS = {cusolver_projection, cublas_square, cusolver_batch};
