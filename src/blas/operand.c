#include "src/blas/operand.h"

#include "kernelgen/gemm/convert.h"
#include "kernelgen/gemm/thin.h"
#include "src/runtime/kernel.h"

#include <math.h>

#define TWO_FACTORS(f64, exponent)                                                                 \
    ek_real((f64), ldexp(1, (exponent) / 2)), ek_real((f64), ldexp(1, (exponent) - (exponent) / 2))

#define OPERAND_ARGS(a)                                                                            \
    ek_uint((a)->order), ek_uint(kg_padded((a)->order)), ek_mem((a)->view.buffer),                 \
        ek_ulong((a)->view.offset), ek_ulong((a)->view.leading), ek_uint((a)->upper),              \
        ek_real((a)->f64, (a)->shift), TWO_FACTORS((a)->f64, (a)->exponent)

#define LOW_RANK_ARGS(term)                                                                        \
    ek_uint((term)->v.count), ek_mem((term)->u.memory), ek_mem((term)->v.memory)

#define THIN_ARGS(in, out, scale, shift)                                                           \
    ek_uint((in).count), ek_mem((in).memory), ek_uint((in).first), ek_mem((out).memory),           \
        ek_uint((out).first), ek_real((in).f64, (scale)), ek_real((in).f64, (shift))

ek_shape ek_operand_shape(const ek_operand *a)
{
    return (ek_shape){a->order, a->order, 1, ek_real_bytes(a->f64)};
}

ekiln_view ek_reserve_like(ek_stream *stream, ek_buffer *buffer, const ek_operand *a)
{
    const size_t bytes = a->order * a->order * ek_real_bytes(a->f64);
    return (ekiln_view){.buffer = ek_reserve(stream, buffer, bytes), .leading = a->order};
}

double ek_scale_for(double bound)
{
    /* The largest half is nearly 2^16, which leaves room for a bound that is a little low. */
    return ldexp(1, 13 - ilogb(bound));
}

static size_t convert_groups(size_t order)
{
    const size_t tiles = kg_padded(order) / KG_CONVERT_TILE;
    return tiles * tiles;
}

void ek_pack(ek_stream *stream, const ek_operand *a, const ek_low_rank *low_rank,
             const ek_packed *to)
{
    const bool f64 = low_rank->v.count ? low_rank->v.f64 : to->storage == KG_DOUBLE;
    const kg_convert_spec spec = {to->storage, a->f64, f64};
    EK_LAUNCH(stream, kg_pack, &spec, convert_groups(a->order), OPERAND_ARGS(a),
              LOW_RANK_ARGS(low_rank), ek_real(f64, to->scale), ek_mem(to->memory));
}

void ek_unpack(ek_stream *stream, const ek_operand *a, const ek_blend *blend, const ekiln_view *to)
{
    const ek_packed *matrix = &blend->matrix;
    const bool f64 =
        blend->low_rank.v.count ? blend->low_rank.v.f64 : a->f64 || matrix->storage == KG_DOUBLE;
    const kg_convert_spec spec = {matrix->storage, a->f64, f64};
    EK_LAUNCH(stream, kg_unpack, &spec, convert_groups(a->order), OPERAND_ARGS(a),
              LOW_RANK_ARGS(&blend->low_rank), ek_real(f64, blend->operand_weight),
              ek_mem(matrix->memory),
              ek_real(f64, blend->weight ? blend->weight / matrix->scale : 0),
              ek_real(f64, blend->weight * matrix->shift), TWO_FACTORS(f64, -a->exponent),
              ek_real(f64, blend->floor), ek_mem(to->buffer), ek_ulong(to->offset),
              ek_ulong(to->leading));
}

void ek_apply_operand(ek_stream *stream, const ek_operand *matrix, ek_vectors in, ek_vectors out)
{
    const kg_thin_spec spec = {true, matrix->f64 ? KG_DOUBLE : KG_SINGLE, in.f64};
    EK_LAUNCH(stream, kg_thin, &spec,
              kg_thin_groups(stream->profile, &spec, kg_padded(in.order), in.count),
              OPERAND_ARGS(matrix), THIN_ARGS(in, out, 1, 0));
}

void ek_apply_packed(ek_stream *stream, const ek_packed *matrix, ek_vectors in, double in_bound,
                     ek_vectors out)
{
    const size_t n = kg_padded(in.order);
    if (matrix->on_matrix_units && matrix->storage == KG_HALF && !in.f64 &&
        kg_has_mma_thin(stream->profile)) {
        const kg_mma_thin_spec spec = {in.count <= 8 ? 8 : 32};
        const double in_scale = ek_scale_for(in_bound);
        EK_LAUNCH(stream, kg_mma_thin, &spec,
                  n / KG_MMA_THIN_ROWS * ((in.count + spec.vectors - 1) / spec.vectors),
                  ek_uint(in.order), ek_uint(n), ek_mem(matrix->memory),
                  THIN_ARGS(in, out, 1 / (matrix->scale * in_scale), matrix->shift),
                  ek_real(false, in_scale));
        return;
    }
    const kg_thin_spec spec = {false, matrix->storage, in.f64};
    EK_LAUNCH(stream, kg_thin, &spec, kg_thin_groups(stream->profile, &spec, n, in.count),
              ek_uint(in.order), ek_uint(n), ek_mem(matrix->memory),
              THIN_ARGS(in, out, 1 / matrix->scale, matrix->shift));
}
