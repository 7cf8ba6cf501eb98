#include "src/blas/entrywise.h"

#include "kernelgen/gemm/reduction.h"
#include "src/runtime/kernel.h"

#include <math.h>

enum {
    GROUPS_FOR_A_UNIT = 8
};

_Static_assert(sizeof(ek_norm) == KG_NORM_TERMS * sizeof(double), "norms are read in place");

/* A matrix by its lines in memory, and the band of `place - line` that counts. */
typedef struct tiling {
    size_t lines, length;
    unsigned width;
    size_t tiles;
    int32_t lowest, highest;
} tiling;

#define TILING_ARGS(t)                                                                             \
    ek_uint((t).lines), ek_uint((t).length), ek_uint((t).width), ek_uint((t).tiles),               \
        ek_uint((uint32_t)(t).lowest), ek_uint((uint32_t)(t).highest)

static tiling tiling_of(const kg_profile *profile, const ek_matrix *m)
{
    const bool by_rows = m->across == 1, is_triangle = m->structure == EK_HERMITIAN;
    const unsigned group = kg_reduction_group(profile);
    tiling t = {by_rows ? m->rows : m->columns, by_rows ? m->columns : m->rows,
                .lowest = is_triangle && !by_rows ? 0 : INT32_MIN,
                .highest = is_triangle && by_rows ? 0 : INT32_MAX};
    while (1U << t.width < group && (size_t)KG_ITEM_ENTRIES << t.width < t.length)
        t.width++;
    t.tiles = kg_pieces(t.lines, group >> t.width) *
              kg_pieces(t.length, (size_t)KG_ITEM_ENTRIES << t.width);
    return t;
}

static size_t groups_to_fill(const ek_norms *norms, const kg_profile *profile)
{
    return kg_pieces(GROUPS_FOR_A_UNIT * (size_t)profile->compute_units, kg_most(norms->batch, 1));
}

uint64_t ek_norms_bytes(const ek_norms *norms, const kg_profile *profile)
{
    return norms->batch * (groups_to_fill(norms, profile) + 1) * KG_NORM_TERMS *
           kg_bytes(norms->type);
}

void ek_find_norms(ek_stream *stream, ek_norms *norms, const ek_matrix *a, double shift,
                   const ekiln_view *statuses)
{
    const kg_type real = norms->type;
    const tiling t = tiling_of(stream->profile, a);
    const size_t most = groups_to_fill(norms, stream->profile), groups = kg_least(most, t.tiles);
    const size_t bytes = norms->batch * KG_NORM_TERMS * kg_bytes(real);
    const ekiln_view marks = statuses ? *statuses : (ekiln_view){0};
    cl_mem parts = ek_reserve(stream, &norms->parts, most * bytes);
    EK_LAUNCH(stream, kg_partial_norms, &(kg_entrywise_spec){a->type}, groups * a->batch,
              TILING_ARGS(t), ek_real(real, shift), ek_mem(a->memory), ek_ulong(a->offset),
              ek_ulong(ek_leading_of(a)), ek_ulong(a->stride), ek_uint(groups), ek_mem(parts));
    EK_LAUNCH(stream, kg_total_norms, &(kg_entrywise_spec){real}, a->batch, ek_uint(groups),
              ek_mem(parts), ek_mem(ek_reserve(stream, &norms->totals, bytes)),
              ek_mem(marks.buffer), ek_ulong(marks.offset), ek_ulong(marks.stride),
              ek_uint(EKILN_NOT_FINITE));
}

ekiln_status ek_read_norms(ek_stream *stream, const ek_norms *norms, size_t count, ek_norm *to)
{
    EK_TRY(ek_read_reals(stream, norms->totals.memory, norms->type, KG_NORM_TERMS * count,
                         (double *)to));
    for (size_t i = 0; i < count; i++)
        to[i].root = sqrt(to[i].root);
    return EKILN_OK;
}

static void launch_copy(ek_stream *stream, const ek_scaled_copy *copy, const tiling *t)
{
    const ek_matrix *to = &copy->to;
    const ek_matrix general = ek_structured(copy->from, EK_GENERAL);
    const ek_matrix from = to->across == 1 ? general : ek_transposed(general);
    const kg_type real = kg_sum_type(to->type);
    const kg_entrywise_spec spec = {from.type, to->type, from.storage};
    EK_LAUNCH(stream, kg_scaled_copy, &spec, t->tiles * to->batch, TILING_ARGS(*t),
              ek_real(real, copy->weight), ek_real(real, copy->shift), ek_uint(copy->scaling),
              ek_mem(copy->norms ? copy->norms->totals.memory : NULL), EK_MATRIX_ARGS(from),
              ek_mem(to->memory), ek_ulong(to->offset), ek_ulong(ek_leading_of(to)),
              ek_ulong(to->stride));
}

void ek_copy_scaled(ek_stream *stream, const ek_scaled_copy *copy)
{
    const tiling t = tiling_of(stream->profile, &copy->to);
    launch_copy(stream, copy, &t);
}

void ek_mirror(ek_stream *stream, const ek_matrix *a)
{
    const ek_matrix whole = ek_structured(*a, EK_GENERAL);
    tiling above = tiling_of(stream->profile, &whole);
    if (a->across == 1)
        above.lowest = 1;
    else
        above.highest = -1;
    launch_copy(stream, &(ek_scaled_copy){ek_transposed(whole), whole, 1}, &above);
}
