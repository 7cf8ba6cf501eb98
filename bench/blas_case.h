/* What the tables of symm and gemm share with their CUDA peer. */
#ifndef BENCH_BLAS_CASE_H
#define BENCH_BLAS_CASE_H

#include "bench/bench.h"

/* C = A * B, row-major and dense. A holds both triangles, for peers that have only GEMM. */
typedef struct blas_case {
    ekiln_dtype dtype;
    size_t order, columns, batch;
    bool general;    /* gemm, and not symm */
    bool transposed; /* gemm is told that A is */
    ekiln_precision precision;
    void *a, *b, *c;
} blas_case;

static inline size_t blas_bytes(const blas_case *problem, size_t columns)
{
    return problem->batch * problem->order * columns * ekiln_dtype_bytes(problem->dtype);
}

/* Short runs are enqueued this many at a time, so that the wait is not what is timed. */
static inline int blas_repeats(const blas_case *problem)
{
    return (double)problem->order * (double)(problem->order * problem->columns * problem->batch) <
                   1e10
               ? 10
               : 1;
}

/* Returns the time of one product, and fills in C. Exists only in a build with WITH_CUDA. */
double cublas_product(const blas_case *problem);

#endif
