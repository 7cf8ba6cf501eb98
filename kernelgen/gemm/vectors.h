/* Kernels on sets of vectors. Each vector is n numbers in a row, with zeros past the order. */
#ifndef KG_GEMM_VECTORS_H
#define KG_GEMM_VECTORS_H

#include "kernelgen/core/type.h"

enum {
    KG_VECTOR_PIECE = 128 /* the entries that a group of kg_probes or kg_combine writes */
};

typedef struct kg_vectors_spec {
    kg_type type;
    kg_type input_type; /* differs from `type` only in kg_combine */
} kg_vectors_spec;

/* Entries of random sign, or Gaussian ones, from a seed. */
enum {
    KG_LARGEST_GAUSSIAN = 6
};
kg_generator kg_probes;

/* The inner product of each vector of one set with each of another, a group for each pair. */
kg_generator kg_gram;

/* out[j] = keep * out[j] + the sum over i of weights[i][j] * in[i]. */
kg_generator kg_combine;

/* The squared length of each row of x - w y, a group for each. The rows need no padding. Without a
 * y, the identity takes its place. A row's w is a constant, plus its value if there are any. */
kg_generator kg_row_distances;

/* c = beta * c + the sum of several dense matrices, a group for each KG_VECTOR_PIECE entries. */
kg_generator kg_add_parts;

/* Turns M q into the next Lanczos vector and records alpha and beta, a group for each probe. */
kg_generator kg_lanczos;

#endif
