/* The SVD and the symmetric eigendecomposition of one large matrix, through Householder reductions.
 * Runs wait for the device. While the stream rehearses, a run compiles and reserves all that any
 * input could need. */
#ifndef EK_LAPACK_DENSE_H
#define EK_LAPACK_DENSE_H

#include "src/blas/matrix.h"

/* What to compute. An eigendecomposition is square, and its vectors are u. */
typedef struct ek_dense_shape {
    bool symmetric;
    bool f64;
    size_t rows, columns; /* neither is 0, and either may be the larger */
    size_t u_columns;     /* 0, min(rows, columns), or rows */
    size_t v_columns;     /* 0, min(rows, columns), or columns */
} ek_dense_shape;

typedef struct ek_dense_job {
    ek_matrix a;      /* if symmetric, only its lower triangle is read, and it may also be u */
    ek_matrix values; /* one row: singular values descend, and eigenvalues ascend */
    ek_matrix u, v;   /* vectors in columns, so that a = u diag(values) v' */
    const ekiln_launch *launch; /* for its progress callback */
    size_t index;               /* in the launch's batch */
} ek_dense_job;

typedef struct ek_dense ek_dense;

/* Reserves nothing yet. It lists buffers in the stream, so destroy it after the stream. */
ekiln_status ek_dense_create(ek_stream *stream, const ek_dense_shape *shape, ek_dense **solver);

/* NULL is ignored. */
void ek_dense_destroy(ek_dense *solver);

/* The most that a solver reserves. */
uint64_t ek_dense_bytes(const kg_profile *profile, const ek_dense_shape *shape);

/* EKILN_NOT_FINITE, for such an input or for values that overflow, and EKILN_CANCELLED write
 * nothing. EKILN_MISSED means that the iteration's limit was reached, or that the device flushed
 * entries that matter. */
ekiln_status ek_dense_run(ek_dense *solver, const ek_dense_job *job);

#endif
