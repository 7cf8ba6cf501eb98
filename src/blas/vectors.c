#include "src/blas/vectors.h"

#include "kernelgen/gemm/storage.h"
#include "kernelgen/gemm/vectors.h"
#include "src/runtime/kernel.h"

size_t ek_vectors_bytes(size_t order, bool f64, size_t count)
{
    return count * kg_padded(order) * ek_real_bytes(f64);
}

ek_vectors ek_vectors_reserve(ek_stream *stream, ek_buffer *buffer, size_t order, bool f64,
                              size_t count)
{
    return (ek_vectors){ek_reserve(stream, buffer, ek_vectors_bytes(order, f64, count)), order, f64,
                        0, count};
}

static size_t pieces(ek_vectors set)
{
    return set.count * kg_padded(set.order) / KG_VECTOR_PIECE;
}

static void fill(ek_stream *stream, ek_vectors set, uint64_t seed, double size, bool is_gaussian)
{
    const kg_vectors_spec spec = {set.f64, set.f64};
    EK_LAUNCH(stream, kg_probes, &spec, pieces(set), ek_uint(set.order),
              ek_uint(kg_padded(set.order)), ek_ulong(seed), ek_real(set.f64, size),
              ek_uint(is_gaussian), ek_mem(set.memory), ek_uint(set.first));
}

void ek_fill_probes(ek_stream *stream, ek_vectors set, uint64_t seed, double size)
{
    fill(stream, set, seed, size, false);
}

void ek_fill_gaussian(ek_stream *stream, ek_vectors set, uint64_t seed)
{
    fill(stream, set, seed, 1, true);
}

void ek_gram(ek_stream *stream, ek_vectors left, ek_vectors right, cl_mem products)
{
    const kg_vectors_spec spec = {left.f64, left.f64};
    EK_LAUNCH(stream, kg_gram, &spec, left.count * right.count, ek_uint(left.order),
              ek_uint(kg_padded(left.order)), ek_mem(left.memory), ek_uint(left.first),
              ek_mem(right.memory), ek_uint(right.first), ek_uint(right.count), ek_mem(products));
}

void ek_combine(ek_stream *stream, ek_vectors in, cl_mem weights, double keep, ek_vectors out)
{
    const kg_vectors_spec spec = {out.f64, in.f64};
    EK_LAUNCH(stream, kg_combine, &spec, pieces(out), ek_uint(in.order),
              ek_uint(kg_padded(in.order)), ek_mem(in.memory), ek_uint(in.first), ek_uint(in.count),
              ek_mem(weights), ek_real(out.f64, keep), ek_mem(out.memory), ek_uint(out.first),
              ek_uint(out.count));
}

void ek_copy_vectors(ek_stream *stream, ek_vectors from, ek_vectors to)
{
    const size_t each = ek_vectors_bytes(to.order, to.f64, 1);
    if (ek_stream_is_live(stream))
        ek_stream_check(stream,
                        clEnqueueCopyBuffer(stream->queue, from.memory, to.memory,
                                            from.first * each, to.first * each, to.count * each, 0,
                                            NULL, NULL),
                        "copy vectors");
}
