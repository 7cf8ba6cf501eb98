/* Sets of vectors in the workspace. */
#ifndef EK_BLAS_VECTORS_H
#define EK_BLAS_VECTORS_H

#include "src/runtime/buffer.h"

typedef struct ek_vectors {
    cl_mem memory;
    size_t order;
    bool f64;
    size_t first;
    size_t count;
} ek_vectors;

size_t ek_vectors_bytes(size_t order, bool f64, size_t count);

ek_vectors ek_vectors_reserve(ek_stream *stream, ek_buffer *buffer, size_t order, bool f64,
                              size_t count);

static inline ek_vectors ek_slice(ek_vectors set, size_t first, size_t count)
{
    set.first += first;
    set.count = count;
    return set;
}

/* As many as `to` holds. */
void ek_copy_vectors(ek_stream *stream, ek_vectors from, ek_vectors to);

/* Entries of +size and -size at random. */
void ek_fill_probes(ek_stream *stream, ek_vectors set, uint64_t seed, double size);

void ek_fill_gaussian(ek_stream *stream, ek_vectors set, uint64_t seed);

/* products[i * right.count + j] = left[i] . right[j] */
void ek_gram(ek_stream *stream, ek_vectors left, ek_vectors right, cl_mem products);

/* out[j] = keep * out[j] + the sum of weights[i * out.count + j] * in[i]. The weights have the
 * type of `out`. */
void ek_combine(ek_stream *stream, ek_vectors in, cl_mem weights, double keep, ek_vectors out);

#endif
