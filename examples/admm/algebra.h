/* The little linear algebra that the solver needs beside the projection, on vectors of floats that
 * stay on the device. Buffers last until the program ends. */
#ifndef ADMM_ALGEBRA_H
#define ADMM_ALGEBRA_H

#include "sdpa.h"

#include <eigenkiln/eigenkiln.h>

typedef struct vector {
    cl_mem memory;
    size_t length;
} vector;

typedef struct sparse {
    cl_mem starts, columns, values;
} sparse;

/* Returns the queue that all the others use. */
cl_command_queue open_algebra(ekiln_context *context);

/* NULL gives zeros. */
vector new_vector(const double *values, size_t length);

/* The caller frees it. */
float *read_vector(vector x);

sparse new_sparse(const entry *entries, size_t count, size_t rows, bool transposed);

/* The inverse of A A'. It reorders the entries. */
sparse inverse_gram(entry *entries, size_t count, size_t rows);

void multiply(vector out, sparse matrix, vector x);

/* out = a x + b y + c z, where `out` may be any of them. */
void combine(vector out, double a, vector x, double b, vector y, double c, vector z);

double dot(vector x, vector y);

#endif
