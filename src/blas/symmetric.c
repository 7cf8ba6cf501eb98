#include "src/blas/symmetric.h"

#include "kernelgen/gemm/convert.h"
#include "kernelgen/gemm/thin.h"
#include "src/runtime/kernel.h"

#include <math.h>

#define TWO_FACTORS(type, exponent)                                                                \
    ek_real((type), ldexp(1, (exponent) / 2)),                                                     \
        ek_real((type), ldexp(1, (exponent) - (exponent) / 2))

#define OPERAND_ARGS(m)                                                                            \
    ek_uint((m)->a.rows), ek_uint(kg_padded((m)->a.rows)), EK_TRIANGLE_ARGS((m)->a),               \
        ek_real((m)->a.type, (m)->shift), TWO_FACTORS((m)->a.type, (m)->exponent)

#define LOW_RANK_ARGS(term)                                                                        \
    ek_uint((term)->v.rows), ek_mem((term)->u.memory), ek_mem((term)->v.memory)

#define THIN_ARGS(in, out, scale, shift)                                                           \
    ek_uint((in).rows), EK_VECTORS_ARGS(in), EK_VECTORS_ARGS(out), ek_real((in).type, (scale)),    \
        ek_real((in).type, (shift))

double ek_scale_for(kg_type type, double bound)
{
    /* The largest half is nearly 2^16, which leaves room for a bound that is a little low. */
    return type == KG_F16 ? ldexp(1, 13 - ilogb(bound)) : 1;
}

ek_packed ek_packed_beside(const ek_packed *x, cl_mem memory, double bound, double shift)
{
    ek_packed m = {x->stored, ek_scale_for(x->stored.type, bound), shift, x->on_matrix_units};
    m.stored.memory = memory;
    return m;
}

ek_product ek_scaled_product(double weight, const ek_packed *a, const ek_packed *b, double b_weight,
                             const ek_packed *out)
{
    return (ek_product){weight * (out->scale / a->scale) / b->scale,
                        a->stored,
                        b->stored,
                        b_weight * out->scale / b->scale,
                        out->stored,
                        b->stored.memory,
                        -out->shift * out->scale};
}

static size_t convert_groups(const ek_operand *a)
{
    const size_t tiles = kg_padded(a->a.rows) / KG_CONVERT_TILE;
    return tiles * tiles;
}

void ek_pack(ek_stream *stream, const ek_operand *a, const ek_low_rank *low_rank,
             const ek_packed *to)
{
    const kg_type type = low_rank->v.rows ? low_rank->v.type : kg_sum_type(to->stored.type);
    const kg_convert_spec spec = {ek_format(&to->stored), a->a.type, type, a->a.is_compact};
    EK_LAUNCH(stream, kg_pack_symmetric, &spec, convert_groups(a), OPERAND_ARGS(a),
              LOW_RANK_ARGS(low_rank), ek_real(type, to->scale), ek_real(type, to->shift),
              ek_mem(to->stored.memory));
}

void ek_unpack(ek_stream *stream, const ek_operand *a, const ek_blend *blend, const ek_matrix *to)
{
    const ek_packed *matrix = &blend->matrix;
    /* Without a matrix any format will do, and most runs have this one's kernel. */
    const kg_format format = matrix->stored.memory
                                 ? ek_format(&matrix->stored)
                                 : (kg_format){KG_F16, KG_PACKED, a->a.is_compact};
    const kg_type type =
        blend->low_rank.v.rows ? blend->low_rank.v.type : kg_wider(a->a.type, format.type);
    const kg_convert_spec spec = {format, a->a.type, type, a->a.is_compact};
    EK_LAUNCH(stream, kg_unpack_symmetric, &spec, convert_groups(a), OPERAND_ARGS(a),
              LOW_RANK_ARGS(&blend->low_rank), ek_real(type, blend->operand_weight),
              ek_mem(matrix->stored.memory),
              ek_real(type, blend->weight ? blend->weight / matrix->scale : 0),
              ek_real(type, blend->weight * matrix->shift), TWO_FACTORS(type, -a->exponent),
              ek_real(type, blend->floor), ek_mem(to->memory), ek_ulong(to->offset),
              ek_ulong(ek_leading_of(to)));
}

void ek_apply_operand(ek_stream *stream, const ek_operand *matrix, ek_matrix in, ek_matrix out)
{
    ek_apply_damped(stream, matrix, 0, in, out);
}

void ek_apply_damped(ek_stream *stream, const ek_operand *matrix, double damping, ek_matrix in,
                     ek_matrix out)
{
    const kg_thin_spec spec = {ek_format(&matrix->a), in.type};
    EK_LAUNCH(stream, kg_thin, &spec, kg_thin_groups(stream->profile, &spec, in.down, in.rows),
              OPERAND_ARGS(matrix), THIN_ARGS(in, out, 1, damping));
}

void ek_apply_packed(ek_stream *stream, const ek_packed *matrix, ek_matrix in, double in_bound,
                     ek_matrix out)
{
    const ek_matrix *m = &matrix->stored;
    if (matrix->on_matrix_units && m->type == KG_F16 && m->storage == KG_PACKED &&
        in.type == KG_F32 && kg_has_mma_thin(stream->profile)) {
        const kg_mma_thin_spec spec = {in.rows <= 8 ? 8 : 32, m->is_compact};
        const double in_scale = ek_scale_for(KG_F16, in_bound);
        EK_LAUNCH(stream, kg_mma_thin, &spec,
                  in.down / KG_MMA_THIN_ROWS * kg_pieces(in.rows, spec.vectors),
                  ek_uint(in.columns), ek_uint(in.down), ek_mem(m->memory),
                  THIN_ARGS(in, out, 1 / (matrix->scale * in_scale), matrix->shift),
                  ek_real(KG_F32, in_scale));
        return;
    }
    const kg_thin_spec spec = {ek_format(m), in.type};
    EK_LAUNCH(stream, kg_thin, &spec, kg_thin_groups(stream->profile, &spec, in.down, in.rows),
              ek_uint(in.columns), ek_uint(in.down), ek_mem(m->memory),
              THIN_ARGS(in, out, 1 / matrix->scale, matrix->shift));
}
