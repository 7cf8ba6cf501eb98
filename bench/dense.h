/* What the dense table and its peers share. Matrices are column-major, and at least as tall as they
 * are wide. */
#ifndef BENCH_DENSE_H
#define BENCH_DENSE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct dense_problem {
    bool symmetric, f64;
    size_t rows, columns;
    const double *a;
} dense_problem;

/* The caller frees these. Eigenvectors are u, and v is then NULL. */
typedef struct dense_factors {
    double *values, *u, *v;
    bool v_is_transposed;
} dense_factors;

typedef enum cusolver_routine {
    SYEVD,
    GESVD,
    GESVDJ,
    GESVDP
} cusolver_routine;

/* Returns the time. Exists only in a build with WITH_CUDA. */
double cusolver_decompose(cusolver_routine routine, const dense_problem *problem,
                          dense_factors *factors);

#endif
