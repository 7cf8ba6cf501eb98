/* Seeded symmetric matrices and their projections by LAPACK, for tests and the benchmark. All are
 * full arrays of doubles, which the caller frees. */
#ifndef TEST_MATRICES_H
#define TEST_MATRICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed. It aborts if there is no memory. */
double *new_doubles(size_t count);

/* In [0, 1). Both advance the state. */
double uniform(uint64_t *state);
double gaussian(uint64_t *state);

/* Its spectral radius is close to 1. */
double *gaussian_matrix(size_t n, uint64_t seed);

/* Adds `count` eigenvalues of about +size and -size by turns. */
void plant_outliers(double *a, size_t n, size_t count, double size, uint64_t seed);

double *matrix_with_spectrum(size_t n, const double *values, uint64_t seed);

void mirror_lower(double *a, size_t n);
void scale_matrix(double *a, size_t n, double factor);
void round_to_f32(double *a, size_t n);

/* A copy as floats, or as doubles. */
void *typed_copy(const double *a, size_t count, bool f64);
double *widened_copy(const void *a, size_t count, bool f64);

double *reference_projection(const double *a, size_t n, double floor);

/* The Frobenius norm of a - b at any scale. A NULL b is zero. */
double distance(const double *a, const double *b, size_t n);

/* How far the columns of a matrix, or its rows, are from orthonormal, in the Frobenius norm. */
double orthogonality_error(const double *q, size_t rows, size_t columns, bool of_rows);

/* |a - u diag(values) vt| / |a| at any scale, where a is m x n. A NULL vt is u's transpose. */
double reconstruction_error(const double *a, size_t m, size_t n, const double *u, size_t u_columns,
                            const double *values, const double *vt);

#endif
