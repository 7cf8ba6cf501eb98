/* Products of general matrices, on the tiled and matrix-unit engines. */
#ifndef EK_BLAS_GENERAL_H
#define EK_BLAS_GENERAL_H

#include "src/blas/tiling.h"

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

/* Products of one class take the same square tile, by default and when tuned. A class is
 * EK_CLASS_KINDS times the default's ek_tile_size, plus these bits. */
enum {
    EK_CLASS_DEEP = 1,
    EK_CLASS_RAGGED = 2, /* tiles of 64 would cover much more than tiles of 32 */
    EK_CLASS_KINDS = 4
};
size_t ek_tile_class(const kg_profile *profile, const ek_general *product);

/* Whether matrix units are the faster way for the product, and pass their self-test. */
bool ek_takes_matrix_units(ek_stream *stream, const ek_general *product);

/* ek_tile_size_for, unless tuning found a better one on these units. */
ek_tile_size ek_best_tile_size(const ekiln_context *context, const ek_general *product,
                               bool on_matrix_units);

/* For a stream that runs nothing. They launch each tile up to `last`, and each that tuning chose.
 */
void ek_rehearse_tiles(ek_stream *stream, kg_element element, bool on_matrix_units,
                       ek_tile_size last);
void ek_rehearse_tuned_tiles(ek_stream *stream, kg_element element);

#endif
