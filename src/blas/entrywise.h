/* Norms and scaled copies of a batch of strided real matrices. The host need not see the norms, so
 * both only enqueue. */
#ifndef EK_BLAS_ENTRYWISE_H
#define EK_BLAS_ENTRYWISE_H

#include "kernelgen/gemm/entrywise.h"
#include "src/blas/matrix.h"
#include "src/runtime/buffer.h"

#include <math.h>

/* Starts zeroed but for the first two fields. */
typedef struct ek_norms {
    size_t batch; /* the largest */
    kg_type type; /* that the matrices are summed in */
    ek_buffer parts, totals;
} ek_norms;

/* 2^exponent * root. The root is not finite if an entry is not. */
typedef struct ek_norm {
    double exponent, root;
} ek_norm;

static inline double ek_norm_value(const ek_norm *norm)
{
    return ldexp(norm->root, (int)norm->exponent);
}

uint64_t ek_norms_bytes(const ek_norms *norms, const kg_profile *profile);

/* The Frobenius norm of each a - shift I. If `statuses` is not NULL and has a buffer, it gets
 * EKILN_OK or EKILN_NOT_FINITE for each. */
void ek_find_norms(ek_stream *stream, ek_norms *norms, const ek_matrix *a, double shift,
                   const ekiln_view *statuses);

/* Waits for the device. */
ekiln_status ek_read_norms(ek_stream *stream, const ek_norms *norms, size_t count, ek_norm *to);

/* to = weight * from + shift I, between types that are summed alike. If `to` is Hermitian, only its
 * lower triangle is copied. They may be the same matrix. With a weight of 0, `from` is not read.
 * It may be packed in a type of 16 bits, if its rows lie as those of `to` do. */
typedef struct ek_scaled_copy {
    ek_matrix from, to;
    double weight, shift;
    kg_scaling scaling;
    const ek_norms *norms; /* unless it is unscaled */
} ek_scaled_copy;

void ek_copy_scaled(ek_stream *stream, const ek_scaled_copy *copy);

/* Fills the upper triangle from the lower. */
void ek_mirror(ek_stream *stream, const ek_matrix *a);

#endif
