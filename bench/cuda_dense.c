#include "bench/bench.h"
#include "bench/dense.h"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

/* Above order 2048, a routine that takes longer than this is timed once. */
static const double SLOW_MS = 400;

typedef struct solve {
    cusolver_routine routine;
    cusolverDnHandle_t handle;
    gesvdjInfo_t jacobi;
    int m, n;
    bool f64;
    void *input, *a, *values, *u, *v, *info;
    void *work, *host_work;
    size_t work_bytes, host_work_bytes;
} solve;

static size_t bytes_of(const solve *s, int rows, int columns)
{
    return (size_t)rows * (size_t)columns * (s->f64 ? 8 : 4);
}

static cusolverStatus_t size_jacobi(solve *s)
{
    const cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
    int count = 0;
    const cusolverStatus_t status =
        s->f64 ? cusolverDnDgesvdj_bufferSize(s->handle, mode, 1, s->m, s->n, s->a, s->m, s->values,
                                              s->u, s->m, s->v, s->n, &count, s->jacobi)
               : cusolverDnSgesvdj_bufferSize(s->handle, mode, 1, s->m, s->n, s->a, s->m, s->values,
                                              s->u, s->m, s->v, s->n, &count, s->jacobi);
    s->work_bytes = bytes_of(s, count, 1);
    return status;
}

static cusolverStatus_t size_workspace(solve *s)
{
    const cudaDataType t = s->f64 ? CUDA_R_64F : CUDA_R_32F;
    const cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
    switch (s->routine) {
    case SYEVD:
        return cusolverDnXsyevd_bufferSize(s->handle, NULL, mode, CUBLAS_FILL_MODE_LOWER, s->n, t,
                                           s->a, s->n, t, s->values, t, &s->work_bytes,
                                           &s->host_work_bytes);
    case GESVD:
        return cusolverDnXgesvd_bufferSize(s->handle, NULL, 'S', 'S', s->m, s->n, t, s->a, s->m, t,
                                           s->values, t, s->u, s->m, t, s->v, s->n, t,
                                           &s->work_bytes, &s->host_work_bytes);
    case GESVDP:
        return cusolverDnXgesvdp_bufferSize(s->handle, NULL, mode, 1, s->m, s->n, t, s->a, s->m, t,
                                            s->values, t, s->u, s->m, t, s->v, s->n, t,
                                            &s->work_bytes, &s->host_work_bytes);
    default:
        return size_jacobi(s);
    }
}

static cusolverStatus_t call(solve *s)
{
    const cudaDataType t = s->f64 ? CUDA_R_64F : CUDA_R_32F;
    const cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
    const int count = (int)(s->work_bytes / bytes_of(s, 1, 1));
    switch (s->routine) {
    case SYEVD:
        return cusolverDnXsyevd(s->handle, NULL, mode, CUBLAS_FILL_MODE_LOWER, s->n, t, s->a, s->n,
                                t, s->values, t, s->work, s->work_bytes, s->host_work,
                                s->host_work_bytes, s->info);
    case GESVD:
        return cusolverDnXgesvd(s->handle, NULL, 'S', 'S', s->m, s->n, t, s->a, s->m, t, s->values,
                                t, s->u, s->m, t, s->v, s->n, t, s->work, s->work_bytes,
                                s->host_work, s->host_work_bytes, s->info);
    case GESVDP:
        return cusolverDnXgesvdp(s->handle, NULL, mode, 1, s->m, s->n, t, s->a, s->m, t, s->values,
                                 t, s->u, s->m, t, s->v, s->n, t, s->work, s->work_bytes,
                                 s->host_work, s->host_work_bytes, s->info, &(double){0});
    default:
        return s->f64
                   ? cusolverDnDgesvdj(s->handle, mode, 1, s->m, s->n, s->a, s->m, s->values, s->u,
                                       s->m, s->v, s->n, s->work, count, s->info, s->jacobi)
                   : cusolverDnSgesvdj(s->handle, mode, 1, s->m, s->n, s->a, s->m, s->values, s->u,
                                       s->m, s->v, s->n, s->work, count, s->info, s->jacobi);
    }
}

static void restore(void *user)
{
    const solve *s = user;
    REQUIRE(!cudaMemcpy(s->a, s->input, bytes_of(s, s->m, s->n), cudaMemcpyDeviceToDevice));
    REQUIRE(!cudaDeviceSynchronize());
}

static void run(void *user)
{
    REQUIRE(!call(user) && !cudaDeviceSynchronize());
}

static double *fetch(const solve *s, const void *from, int rows, int columns)
{
    const size_t count = (size_t)rows * (size_t)columns;
    void *typed = new_doubles(count);
    REQUIRE(!cudaMemcpy(typed, from, bytes_of(s, rows, columns), cudaMemcpyDeviceToHost));
    double *wide = widened_copy(typed, count, s->f64);
    free(typed);
    return wide;
}

static double time_routine(solve *s)
{
    const double once = single_ms(restore, run, s);
    return once > SLOW_MS && s->n > 2048 ? once : median_ms(restore, run, s);
}

double cusolver_decompose(cusolver_routine routine, const dense_problem *problem,
                          dense_factors *factors)
{
    solve s = {routine, .m = (int)problem->rows, .n = (int)problem->columns, .f64 = problem->f64};
    const size_t bytes = bytes_of(&s, s.m, s.n);
    void **owned[] = {&s.input, &s.a, &s.u, &s.v, &s.values, &s.info};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        REQUIRE(!cudaMalloc(owned[i], bytes));
    void *typed = typed_copy(problem->a, problem->rows * problem->columns, s.f64);
    REQUIRE(!cudaMemcpy(s.input, typed, bytes, cudaMemcpyHostToDevice));
    free(typed);
    REQUIRE(!cusolverDnCreate(&s.handle) && !cusolverDnCreateGesvdjInfo(&s.jacobi));
    REQUIRE(!size_workspace(&s) && !cudaMalloc(&s.work, s.work_bytes));
    s.host_work = new_doubles(s.host_work_bytes / sizeof(double));

    const double ms = problem->is_yardstick ? single_ms(restore, run, &s) : time_routine(&s);
    int info = 0;
    REQUIRE(!cudaMemcpy(&info, s.info, sizeof info, cudaMemcpyDeviceToHost));
    if (info)
        fprintf(stderr, "cuSOLVER gave info = %d for %d x %d\n", info, s.m, s.n);
    *factors = (dense_factors){fetch(&s, s.values, s.n, 1), .v_is_transposed = routine == GESVD};
    if (!problem->is_yardstick) {
        factors->u = fetch(&s, routine == SYEVD ? s.a : s.u, s.m, s.n);
        factors->v = routine == SYEVD ? NULL : fetch(&s, s.v, s.n, s.n);
    }
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        cudaFree(*owned[i]);
    cudaFree(s.work);
    free(s.host_work);
    cusolverDnDestroyGesvdjInfo(s.jacobi);
    cusolverDnDestroy(s.handle);
    return ms;
}
