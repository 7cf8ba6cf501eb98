/* Symmetric matrices with a scale and a shift: packing them, unpacking them, and their thin
 * products. */
#ifndef EK_BLAS_SYMMETRIC_H
#define EK_BLAS_SYMMETRIC_H

#include "src/blas/product.h"
#include "src/blas/vectors.h"

/* 2^exponent * (a - shift I), for a strided Hermitian `a` of a real type, which may be compact. */
typedef struct ek_operand {
    ek_matrix a;
    double shift;
    int exponent;
} ek_operand;

/* stored / scale + shift I. The scale keeps halves in range, and taking out the shift leaves less
 * to round. */
typedef struct ek_packed {
    ek_matrix stored;
    double scale;
    double shift;
    bool on_matrix_units; /* they have passed their self-test for this format */
} ek_packed;

/* U' V, which must be symmetric. Both sets start their buffers, and may be empty. */
typedef struct ek_low_rank {
    ek_matrix u, v;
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

/* For a kernel's `global T *a, ulong offset, ulong leading, uint upper`. */
#define EK_TRIANGLE_ARGS(m)                                                                        \
    ek_mem((m).memory), ek_ulong((m).offset), ek_ulong(ek_leading_of(&(m))),                       \
        ek_uint((m).across != 1)

/* The power of two that suits entries of at most `bound` to the type. */
double ek_scale_for(kg_type type, double bound);

/* Like `x`, in other memory, with entries up to `bound`. */
ek_packed ek_packed_beside(const ek_packed *x, cl_mem memory, double bound, double shift);

/* That stores weight * a * b + b_weight * b - out->shift I, leaving out the shifts of a and b. */
ek_product ek_scaled_product(double weight, const ek_packed *a, const ek_packed *b, double b_weight,
                             const ek_packed *out);

/* to = a + low_rank. */
void ek_pack(ek_stream *stream, const ek_operand *a, const ek_low_rank *low_rank,
             const ek_packed *to);

/* Writes both triangles. `to` has the operand's type, and may be its matrix. */
void ek_unpack(ek_stream *stream, const ek_operand *a, const ek_blend *blend, const ek_matrix *to);

/* out = in * matrix, for sets of vectors. Matrix units need a bound on the entries of `in`, which
 * may be loose. */
void ek_apply_operand(ek_stream *stream, const ek_operand *matrix, ek_matrix in, ek_matrix out);
/* With matrix + damping I, which it adds in the type of the vectors. */
void ek_apply_damped(ek_stream *stream, const ek_operand *matrix, double damping, ek_matrix in,
                     ek_matrix out);
void ek_apply_packed(ek_stream *stream, const ek_packed *matrix, ek_matrix in, double in_bound,
                     ek_matrix out);

#endif
