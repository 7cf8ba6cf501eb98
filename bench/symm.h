/* What the symm table shares with its CUDA peer. */
#ifndef BENCH_SYMM_H
#define BENCH_SYMM_H

#include "bench/bench.h"

/* C = A * B, row-major and dense. A holds both triangles, for peers that have only GEMM. */
typedef struct symm_case {
    ekiln_dtype dtype;
    size_t order, columns, batch;
    void *a, *b, *c;
} symm_case;

static inline size_t symm_bytes(const symm_case *job, size_t columns)
{
    return job->batch * job->order * columns * ekiln_dtype_bytes(job->dtype);
}

/* Short runs are enqueued this many at a time, so that the wait is not what is timed. */
static inline int symm_repeats(const symm_case *job)
{
    return (double)job->order * (double)(job->order * job->columns * job->batch) < 1e10 ? 10 : 1;
}

/* Returns the time of one product, and fills in C. Exists only in a build with WITH_CUDA. */
double cublas_symm(const symm_case *job);

#endif
