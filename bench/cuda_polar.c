/* The steps of the Muon optimiser on cuBLAS, with its usual coefficients. As in an addmm of
 * PyTorch, an addend is first copied to the result. Scaling the input is not timed. Runs follow
 * each other with no pause, as ours do, since a pause lets the GPU keep a higher clock. */
#include "bench/polar.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

static const float LINEAR = 3.4445F, CUBIC = -4.7750F, QUINTIC = 2.0315F;

typedef struct steps_run {
    const polar_problem *problem;
    cublasHandle_t blas;
    void *a, *x[2], *gram, *factor;
} steps_run;

/* c = alpha * op(a) * b + beta * c, where b has k columns. */
static void multiply(const steps_run *r, cublasOperation_t op, int rows, int depth, float alpha,
                     const void *a, const void *b, float beta, void *c)
{
    const ekiln_polar_options *o = &r->problem->options;
    const int k = (int)o->columns;
    REQUIRE(!cublasGemmStridedBatchedEx(
        r->blas, op, CUBLAS_OP_N, rows, k, depth, &alpha, a, CUDA_R_16BF,
        op == CUBLAS_OP_T ? depth : rows, (long long)rows * depth, b, CUDA_R_16BF, depth,
        (long long)depth * k, &beta, c, CUDA_R_16BF, rows, (long long)rows * k, (int)o->batch,
        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static void run(void *user)
{
    const steps_run *r = user;
    const ekiln_polar_options *o = &r->problem->options;
    const int m = (int)o->rows, k = (int)o->columns;
    for (unsigned step = 0; step < o->steps; step++) {
        void *x = step ? r->x[step % 2] : r->a, *next = r->x[!(step % 2)];
        multiply(r, CUBLAS_OP_T, k, m, 1, x, x, 0, r->gram);
        REQUIRE(!cudaMemcpyAsync(r->factor, r->gram, 2 * o->batch * o->columns * o->columns,
                                 cudaMemcpyDeviceToDevice, 0));
        multiply(r, CUBLAS_OP_T, k, k, QUINTIC, r->gram, r->gram, CUBIC, r->factor);
        REQUIRE(!cudaMemcpyAsync(next, x, polar_bytes(r->problem), cudaMemcpyDeviceToDevice, 0));
        multiply(r, CUBLAS_OP_N, m, k, 1, x, r->factor, LINEAR, next);
    }
    REQUIRE(!cudaDeviceSynchronize());
}

double cublas_polar_steps(const polar_problem *p)
{
    steps_run r = {p};
    void **owned[] = {&r.a, &r.x[0], &r.x[1], &r.gram, &r.factor};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        REQUIRE(!cudaMalloc(owned[i], polar_bytes(p)));
    REQUIRE(!cudaMemcpy(r.a, p->a, polar_bytes(p), cudaMemcpyHostToDevice) &&
            !cublasCreate(&r.blas));
    const double ms = median_ms(NULL, run, &r);
    REQUIRE(!cudaMemcpy(p->u, r.x[p->options.steps % 2], polar_bytes(p), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        cudaFree(*owned[i]);
    cublasDestroy(r.blas);
    return ms;
}
