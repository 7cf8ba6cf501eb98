/* What the tables of batches share. */
#ifndef BENCH_BATCHED_H
#define BENCH_BATCHED_H

#include "bench/bench.h"

typedef enum batch_task {
    BATCH_SVD,
    BATCH_EIGH,
    BATCH_PSD
} batch_task;

/* Square matrices, column by column. */
typedef struct batch {
    batch_task task;
    size_t count, order;
    bool f64;
    double *a;
} batch;

/* Gaussian entries, symmetric unless for an SVD. The caller frees `a`. */
batch gaussian_batch(batch_task task, size_t count, size_t order, bool f64);

/* The largest error of the first few decompositions. It frees the last three, and `v` is NULL for
 * an eigendecomposition. */
double batch_error(const batch *job, double *values, double *u, double *v, bool v_is_transposed);

/* cuSOLVER's best routine for the job, with vectors. For a projection it is an eigendecomposition
 * and one batched product, with no error. Exists only in a build with WITH_CUDA. */
measurement cusolver_batch(const batch *job);

/* NaN unless the device and the build have CUDA. */
measurement peer_batch(const bench *b, const batch *job);

#endif
