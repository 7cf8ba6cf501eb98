/* Symmetric matrices on the device: the caller's, and the workspace's. */
#ifndef EK_BLAS_OPERAND_H
#define EK_BLAS_OPERAND_H

#include "kernelgen/gemm/storage.h"
#include "src/blas/vectors.h"
#include "src/runtime/view.h"

/* 2^exponent * (A - shift I), read from one triangle of a row-major A. */
typedef struct ek_operand {
    ekiln_view view;
    size_t order;
    bool f64;
    bool upper;
    double shift;
    int exponent;
} ek_operand;

/* The matrix is memory / scale + shift I. The scale keeps halves in range, and taking out the
 * shift leaves less to round. */
typedef struct ek_packed {
    cl_mem memory;
    kg_storage storage;
    double scale;
    double shift;
    bool on_matrix_units; /* they have passed their self-test for this storage */
} ek_packed;

/* U V', which must be symmetric. Both sets start their buffers, and may be empty. */
typedef struct ek_low_rank {
    ek_vectors u;
    ek_vectors v;
} ek_low_rank;

/* 2^-exponent * (operand_weight * operand + weight * matrix + low_rank) + floor I, with the
 * operand's exponent. A weight of 0 leaves its term out. */
typedef struct ek_blend {
    double operand_weight;
    double weight;
    ek_packed matrix;
    ek_low_rank low_rank;
    double floor;
} ek_blend;

ek_shape ek_operand_shape(const ek_operand *a);

/* Room in `buffer` for a dense matrix of the operand's order and type. */
ekiln_view ek_reserve_like(ek_stream *stream, ek_buffer *buffer, const ek_operand *a);

/* The power of two that suits a matrix whose entries are at most `bound`. */
double ek_scale_for(double bound);

/* to = a + low_rank, for a `to` without a shift. */
void ek_pack(ek_stream *stream, const ek_operand *a, const ek_low_rank *low_rank,
             const ek_packed *to);

/* Writes both triangles. `to` has the operand's type, and may be its view. */
void ek_unpack(ek_stream *stream, const ek_operand *a, const ek_blend *blend, const ekiln_view *to);

/* out = matrix * in. Matrix units need a bound on the entries of `in`, which may be loose. */
void ek_apply_operand(ek_stream *stream, const ek_operand *matrix, ek_vectors in, ek_vectors out);
void ek_apply_packed(ek_stream *stream, const ek_packed *matrix, ek_vectors in, double in_bound,
                     ek_vectors out);

#endif
