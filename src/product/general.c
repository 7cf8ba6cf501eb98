#include "src/product/general.h"

#include "kernelgen/symm/general.h"

static size_t tiles_of(const ek_gemm *product, size_t side)
{
    return (product->rows + side - 1) / side * ((product->columns + side - 1) / side) *
           product->batch;
}

void ek_multiply_general(ek_stream *stream, const ek_gemm *product)
{
    ek_gemm p = *product;
    const bool transposed = p.c.across != 1;
    if (transposed) {
        p.rows = product->columns;
        p.columns = product->rows;
        p.a = ek_transposed(product->b);
        p.b = ek_transposed(product->a);
        p.c = ek_transposed(product->c);
    }
    const kg_profile *profile = stream->profile;
    kg_general_spec spec = {p.f64, profile->max_group_size >= 256 ? 64 : 32};
    if (!profile->is_cpu && spec.side == 64 && p.rows > 64 && p.columns > 64 &&
        tiles_of(&p, 128) >= profile->compute_units)
        spec.side = 128;
    const size_t triangle = !p.lower ? 0 : transposed ? UINT32_MAX : 1;
    EK_LAUNCH(stream, kg_tiled_general, &spec, tiles_of(&p, spec.side), ek_uint(p.rows),
              ek_uint(p.columns), ek_uint(p.alpha == 0 ? 0 : p.depth), ek_uint(triangle),
              ek_real(p.f64, p.alpha), ek_real(p.f64, p.beta), EK_MATRIX_ARGS(p.a),
              EK_MATRIX_ARGS(p.b), EK_MATRIX_ARGS(p.c), ek_ulong(0));
}
