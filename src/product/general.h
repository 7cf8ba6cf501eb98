/* Products of general matrices, on the tiled and matrix-unit engines. */
#ifndef EK_GENERAL_H
#define EK_GENERAL_H

#include "src/runtime/matrix.h"

/* c = alpha * a * b + beta * c for each matrix of a batch, where a is rows x depth. With a beta
 * of 0, c is not read. It overlaps neither a nor b. */
typedef struct ek_gemm {
    bool f64;
    size_t rows, columns, depth, batch;
    ek_matrix a, b, c;
    double alpha, beta;
    bool lower; /* entries above c's diagonal may be left as they are, or updated */
} ek_gemm;

/* Only enqueues, and needs no workspace. */
void ek_multiply_general(ek_stream *stream, const ek_gemm *product);

#endif
