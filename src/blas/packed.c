#include "src/blas/packed.h"

#include "kernelgen/gemm/pack.h"
#include "kernelgen/gemm/warp_tiles.h"
#include "src/blas/clblast.h"
#include "src/blas/speed.h"
#include "src/blas/tiles.h"
#include "src/runtime/kernel.h"

#include <math.h>
#include <stdio.h>

enum {
    LONGEST_SIDE = 1 << 21, /* of a general matrix, whose tiles are named in 32 bits */
};

/* Packing holds memory, so it must save this much time. */
static const double PACKING_MARGIN = 1.1;

static kg_generator *const GENERATORS[KG_LOOPS] = {kg_finish_product, kg_packed_fma, kg_packed_mma,
                                                   kg_packed_wgmma};

static kg_packed_spec spec_of(const ek_blas *blas, const ek_product *product, ek_choice choice)
{
    if (ek_is_mirrored(product))
        return (kg_packed_spec){ek_format(&product->c),
                                ek_is_paired(product) ? KG_PAIRED : KG_MIRRORED, choice.variant};
    return (kg_packed_spec){blas->splits ? (kg_format){KG_F16, KG_SPLIT}
                                         : (kg_format){product->c.type, KG_PACKED},
                            ek_is_lower(product) ? KG_LOWER : KG_FULL};
}

static bool has_wide_tiles(kg_loop loop, kg_format format)
{
    return loop == KG_WGMMA && format.storage != KG_SPLIT;
}

static size_t groups_for(const ek_blas *blas, kg_loop loop, const kg_packed_spec *spec,
                         size_t tiles)
{
    return loop == KG_CLBLAST ? 4 * tiles
           : loop == KG_FMA   ? kg_fma_parts(blas->stream->profile, spec) * tiles
           : loop == KG_WGMMA ? kg_least(tiles, ek_resident_groups(blas))
                              : tiles;
}

static double launch_operations(const ek_blas *blas, kg_loop loop, kg_format format)
{
    return EK_LAUNCH_SECONDS * ek_speed(blas->stream->context, loop, format);
}

/* Whole rounds, so that the device stays full to the end of each launch. */
static size_t tiles_per_launch(const ek_blas *blas, kg_loop loop, kg_format format, size_t depth)
{
    const size_t round = 2 * (size_t)blas->stream->profile->compute_units;
    return round * (size_t)ceil(launch_operations(blas, loop, format) /
                                (2.0 * KG_BLOCK * KG_BLOCK * (double)(kg_padded(depth) * round)));
}

/* ---- Mirrored products ---- */

size_t ek_filling(const kg_profile *profile, const ek_product *product)
{
    const size_t blocks = ek_blocks_of(&product->c) * product->c.batch;
    return (size_t)(2 * blocks > profile->compute_units) + (blocks > profile->compute_units);
}

static void launch_mirrored(ek_blas *blas, const ek_product *p, kg_loop loop,
                            const kg_packed_spec *spec)
{
    ek_stream *stream = blas->stream;
    const unsigned halved = spec->format.is_compact;
    const size_t depth = p->a.columns >> halved;
    const kg_type sums = kg_sum_type(p->c.type);
    if (loop == KG_CLBLAST)
        ek_clblast_lower_blocks(blas, p, launch_operations(blas, loop, spec->format));
    const ek_tile_list *list = ek_tiles_for(blas, &p->c, has_wide_tiles(loop, spec->format));
    const size_t per_launch = tiles_per_launch(blas, loop, spec->format, depth);
    const size_t total = list->count * p->c.batch;
    for (size_t first = 0; first < total; first += per_launch) {
        const size_t count = kg_least(total - first, per_launch);
        if (first > 0)
            ek_stream_pace(stream, (double)first / (double)total);
        EK_LAUNCH(stream, GENERATORS[loop], spec, groups_for(blas, loop, spec, count),
                  ek_uint(depth), ek_uint(kg_padded(p->a.columns) >> halved), ek_mem(p->a.memory),
                  ek_mem(p->b.memory), ek_mem(p->d), ek_mem(p->c.memory),
                  ek_uint(kg_padded(p->c.rows)), ek_uint(kg_padded(p->c.columns)),
                  ek_real(sums, p->alpha), ek_real(sums, p->beta), ek_real(sums, p->gamma),
                  ek_mem(list->buffer.memory), ek_uint(list->count), ek_uint(first),
                  ek_uint(first + count));
    }
}

/* ---- Strided products, one item at a time ---- */

/* Either operand may become the one that wide tiles read. */
static size_t packed_rows(size_t rows)
{
    return kg_pieces(rows, 2 * KG_BLOCK) * 2 * KG_BLOCK;
}

static size_t operand_bytes(const ek_product *product, size_t rows)
{
    return packed_rows(rows) * kg_padded(product->a.columns) * kg_bytes(product->c.type);
}

/* A Gram matrix or a square has one operand, which is packed once. */
static size_t operand_count(const ek_product *product)
{
    const ek_matrix *x = &product->a, y = ek_transposed(product->b);
    return ek_is_lower(product) && x->memory == y.memory && x->offset == y.offset &&
                   x->down == y.down && x->across == y.across && x->stride == y.stride &&
                   x->structure == y.structure
               ? 1
               : 2;
}

uint64_t ek_packing_bytes(const ek_blas *blas, const ek_product *product,
                          const ek_product_kernel *kernel)
{
    const ek_matrix *c = &product->c;
    const size_t lists = 2 * ek_blocks_of(c) * sizeof(cl_uint);
    if (ek_is_mirrored(product))
        return lists + (kernel->loop == KG_CLBLAST ? ek_clblast_scratch_bytes(c) : 0);
    return operand_bytes(product, c->rows) + operand_bytes(product, c->columns) +
           (ek_is_lower(product) ? lists : 0) +
           blas->splits * (c->rows + c->columns) * sizeof(cl_int);
}

bool ek_reserve_operands(ek_blas *blas, const ek_product *product)
{
    ek_stream *stream = blas->stream;
    bool has_room = true;
    for (size_t i = 0; i < operand_count(product) && has_room; i++) {
        const size_t rows = i ? product->c.columns : product->c.rows;
        has_room =
            ek_try_to_reserve(stream, &blas->operands[i], operand_bytes(product, rows)) &&
            ek_try_to_reserve(stream, &blas->exponents[i], blas->splits * rows * sizeof(cl_int));
    }
    return has_room;
}

#define OPERAND_ARGS(m, exponents)                                                                 \
    ek_uint((m)->rows), ek_uint((m)->columns), ek_mem((m)->memory), ek_ulong((m)->offset),         \
        ek_ulong(ek_leading_of(m)), ek_uint((m)->across == 1),                                     \
        ek_uint((m)->structure == EK_HERMITIAN), ek_mem(exponents)

static void launch_pack(ek_stream *stream, const ek_matrix *from, const ek_matrix *to,
                        cl_mem exponents, int exponent)
{
    const kg_format format = ek_format(to);
    const size_t groups = kg_padded(to->rows) / KG_PACK_ROWS * (to->down / KG_PACK_ROWS);
    EK_LAUNCH(stream, kg_pack, &format, groups * from->batch, OPERAND_ARGS(from, exponents),
              ek_ulong(from->stride), ek_uint((uint32_t)exponent), ek_uint(groups),
              ek_uint(to->down), ek_mem(to->memory));
}

void ek_pack_strided(ek_stream *stream, const ek_matrix *from, double scale, const ek_matrix *to)
{
    launch_pack(stream, from, to, NULL, -ilogb(scale));
}

static void pack(ek_blas *blas, kg_format format, const ek_matrix *m, size_t slot)
{
    cl_mem exponents = blas->exponents[slot].memory;
    const ek_matrix to =
        ek_packed_rectangle(blas->operands[slot].memory, format, packed_rows(m->rows), m->columns);
    if (format.storage == KG_SPLIT)
        EK_LAUNCH(blas->stream, kg_row_exponents, &format, kg_pieces(m->rows, KG_SCALED_ROWS),
                  OPERAND_ARGS(m, exponents));
    launch_pack(blas->stream, m, &to, exponents, 0);
}

static void launch_full(ek_blas *blas, const ek_product *p, kg_loop loop,
                        const kg_packed_spec *spec)
{
    const ek_matrix operands[] = {p->a, ek_transposed(p->b)};
    /* The kernel writes rows, so a column-major c is found as its transpose. */
    const size_t left = p->c.across != 1, right = operand_count(p) == 2 && !left;
    const ek_matrix c = left ? ek_transposed(ek_structured(p->c, EK_GENERAL)) : p->c;
    const size_t depth = p->a.columns;
    const kg_type sums = kg_sum_type(c.type);
    const bool wide = has_wide_tiles(loop, spec->format);
    const size_t whole =
        kg_pieces(c.rows, KG_BLOCK) * kg_pieces(c.columns, (size_t)KG_BLOCK << wide);
    const size_t last_round = whole % ek_resident_groups(blas);
    const size_t halved = wide && 2 * last_round <= ek_resident_groups(blas) ? last_round : 0;
    const ek_tile_list *list = ek_is_lower(p) ? ek_tiles_for(blas, &c, wide) : NULL;
    const size_t total = list ? list->count : whole + halved;
    const size_t per_launch = tiles_per_launch(blas, loop, spec->format, depth << wide);
    for (size_t item = 0; item < (blas->stream->is_dry ? 1 : c.batch); item++) {
        for (size_t i = 0; i < operand_count(p); i++) {
            const ek_matrix own = ek_item(operands[i], item);
            if (item == 0 || own.stride)
                pack(blas, spec->format, &own, i);
        }
        for (size_t first = 0; first < total; first += per_launch) {
            const size_t count = kg_least(total - first, per_launch);
            if (first + item > 0)
                ek_stream_pace(blas->stream,
                               ((double)item + (double)first / (double)total) / (double)c.batch);
            EK_LAUNCH(blas->stream, GENERATORS[loop], spec, groups_for(blas, loop, spec, count),
                      ek_uint(depth), ek_uint(kg_padded(depth)),
                      ek_mem(blas->operands[left].memory), ek_mem(blas->operands[right].memory),
                      ek_uint(c.rows), ek_uint(c.columns), ek_mem(c.memory),
                      ek_ulong(ek_item(c, item).offset), ek_ulong(c.down), ek_real(sums, p->alpha),
                      ek_real(sums, p->beta), ek_mem(blas->exponents[left].memory),
                      ek_mem(blas->exponents[right].memory),
                      list ? ek_mem(list->buffer.memory) : ek_uint(whole - halved), ek_uint(first),
                      ek_uint(first + count));
        }
    }
}

/* ---- The table's entries ---- */

static bool takes_rectangles(const ek_product *p, ek_choice choice)
{
    return choice.kernel->loop >= KG_MMA &&
           kg_most(kg_most(p->c.rows, p->c.columns), p->a.columns) <= LONGEST_SIDE;
}

static bool may_pack(const ek_blas *blas, const ek_product *p, ek_choice choice)
{
    return takes_rectangles(p, choice) && (blas->may_pack || blas->splits) && p->alpha != 0 &&
           p->a.columns > 0 && !kg_loses_subnormals(blas->stream->profile, p->c.type);
}

static bool serves(const ek_blas *blas, const ek_product *product, ek_choice choice)
{
    const kg_profile *profile = blas->stream->profile;
    const kg_type type = spec_of(blas, product, choice).format.type;
    if ((type == KG_F64 && !profile->has_f64) || ek_is_sliced(blas, product) ||
        !(ek_is_mirrored(product) || may_pack(blas, product, choice)) ||
        (ek_is_paired(product) && !takes_rectangles(product, choice)))
        return false;
    switch (choice.kernel->loop) {
    case KG_CLBLAST:
        return ek_clblast_serves(&product->c) && !product->c.is_compact &&
               !blas->stream->context->require_cached;
    case KG_MMA:
        return profile->units[type] && kg_warp_tile_items(KG_BLOCK) <= profile->max_group_size;
    case KG_WGMMA:
        return profile->wgmma && kg_bytes(type) == 2;
    default:
        return true;
    }
}

static double cost(const ek_blas *blas, const ek_product *product, ek_choice choice)
{
    const ek_stream *stream = blas->stream;
    const kg_profile *profile = stream->profile;
    const double area = (double)product->c.rows * (double)product->c.columns;
    const double half =
        area * (double)product->a.columns /
        ek_guessed_speed(profile, choice.kernel->loop, spec_of(blas, product, choice).format);
    if (ek_is_mirrored(product) || blas->splits)
        return half;
    /* An item must fill the device, and leave it most of its memory. */
    const double bytes = (double)ek_packing_bytes(blas, product, choice.kernel);
    if (area < (double)KG_BLOCK * KG_BLOCK * profile->compute_units ||
        bytes > (double)stream->context->device.info.memory_bytes / 4)
        return EK_LAST_RESORT / 2;
    const double moved = 2 * bytes + area * kg_bytes(product->c.type);
    return PACKING_MARGIN * (double)product->c.batch *
           (2 * half + moved / profile->costs->bandwidth / profile->compute_units +
            profile->costs->launch);
}

static void launch(ek_blas *blas, const ek_product *product, ek_choice choice)
{
    const kg_packed_spec spec = spec_of(blas, product, choice);
    (ek_is_mirrored(product) ? launch_mirrored : launch_full)(blas, product, choice.kernel->loop,
                                                              &spec);
}

static void write_program(kg_source *source, const ek_blas *blas, const ek_product *product,
                          ek_choice choice)
{
    const kg_packed_spec spec = spec_of(blas, product, choice);
    GENERATORS[choice.kernel->loop](source, blas->stream->profile, &spec);
}

static void describe(const ek_blas *blas, const ek_product *product, ek_choice choice,
                     char text[EK_TUNING_WORDS])
{
    const kg_packed_spec spec = spec_of(blas, product, choice);
    const kg_fma_geometry g = kg_fma_geometry_of(blas->stream->profile, &spec);
    snprintf(text, EK_TUNING_WORDS, "%ux%ux%u%s", g.side, g.side, g.depth,
             g.staggered      ? " staggered"
             : g.buffers == 2 ? " two-buffer"
             : g.prefetches   ? " prefetching"
                              : "");
}

const ek_product_kernel EK_PACKED_WGMMA = {
    "packed-wgmma", EKILN_ENGINE_MATRIX_UNITS, KG_WGMMA, true, serves, cost, launch, write_program};
const ek_product_kernel EK_PACKED_MMA = {
    "packed-mma", EKILN_ENGINE_MATRIX_UNITS, KG_MMA, true, serves, cost, launch, write_program};
const ek_product_kernel EK_PACKED_FMA = {"packed-fma",
                                         EKILN_ENGINE_TILED,
                                         KG_FMA,
                                         true,
                                         serves,
                                         cost,
                                         launch,
                                         .variants = KG_FMA_GEOMETRY_NAMES,
                                         .describe = describe};
const ek_product_kernel EK_PACKED_CLBLAST = {
    "clblast", EKILN_ENGINE_CLBLAST, KG_CLBLAST, true, serves, cost, launch};
