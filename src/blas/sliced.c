#include "src/blas/sliced.h"

#include "kernelgen/gemm/warp_tiles.h"
#include "src/blas/speed.h"
#include "src/runtime/kernel.h"

#include <math.h>
#include <stdlib.h>

static const unsigned NO_SPEC = 0;

static kg_generator *generator_of(kg_loop loop)
{
    return loop == KG_WGMMA ? kg_sliced_wgmma : kg_sliced_mma;
}

/* ---- Panels ---- */

/* A range of the lower tiles, counted along their rows, and the blocks of rows that they are in. It
 * needs those blocks of a, and the blocks of b up to their end. */
typedef struct panel {
    size_t first_tile, end_tile;
    size_t top, bottom;
} panel;

static size_t tiles_above(size_t row)
{
    return row * (row + 1) / 2;
}

/* The blocks that the workspace holds. Those of b fill it from the start, and a's are at its end.
 */
static size_t held_blocks(const ek_blas *blas, size_t side)
{
    return side +
           kg_least(side, blas->panel ? kg_pieces(blas->panel, KG_BLOCK) : kg_pieces(side, 4));
}

/* Steps from zeros through the panels. Each is whole rounds, if it can be. */
static bool next_panel(const ek_blas *blas, size_t side, bool is_square, panel *p)
{
    if (p->end_tile == tiles_above(side))
        return false;
    p->first_tile = p->end_tile;
    while (tiles_above(p->top + 1) <= p->first_tile)
        p->top++;
    p->bottom = is_square ? side : kg_least(side, (held_blocks(blas, side) + p->top) / 2);
    const size_t count = tiles_above(p->bottom) - p->first_tile, round = ek_resident_groups(blas);
    p->end_tile += p->bottom < side && count > round ? count / round * round : count;
    while (tiles_above(p->bottom - 1) >= p->end_tile)
        p->bottom--;
    return true;
}

static void list_panel(const panel *p, cl_uint *tiles)
{
    for (size_t band = p->top; band < p->bottom; band += EK_BAND_ROWS)
        for (size_t col = 0; col < band + EK_BAND_ROWS; col++)
            for (size_t row = kg_most(band, col); row < band + EK_BAND_ROWS; row++)
                if (tiles_above(row) + col >= p->first_tile && tiles_above(row) + col < p->end_tile)
                    *tiles++ = (cl_uint)(row << 16 | col << 1);
}

/* The order that panels need serves a square too. */
static cl_mem tiles_for(ek_blas *blas, size_t side)
{
    ek_stream *stream = blas->stream;
    ek_sliced_workspace *own = &blas->sliced;
    if (own->side == side && own->blocks == held_blocks(blas, side))
        return own->tiles.memory;
    const size_t bytes = tiles_above(side) * sizeof(cl_uint);
    cl_uint *tiles = malloc(bytes);
    if (!tiles)
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "list a product's tiles");
    for (panel p = {0}; tiles && next_panel(blas, side, false, &p);)
        list_panel(&p, tiles + p.first_tile);
    ek_write(stream, ek_reserve(stream, &own->tiles, bytes), bytes, tiles);
    free(tiles);
    own->side = stream->status == EKILN_OK ? side : 0;
    own->blocks = held_blocks(blas, side);
    return own->tiles.memory;
}

static size_t slice_bytes(const ek_blas *blas, size_t n)
{
    return held_blocks(blas, n / KG_BLOCK) * KG_BLOCK * n * blas->slices;
}

uint64_t ek_sliced_bytes(const ek_blas *blas, size_t order)
{
    const size_t n = kg_padded(order);
    return slice_bytes(blas, n) + 2 * n * sizeof(cl_double) +
           tiles_above(n / KG_BLOCK) * sizeof(cl_uint);
}

/* ---- Costs ---- */

/* For a tile on each compute unit. Every level reads and writes the tile, with two operations in
 * f64 for each entry. */
static double round_seconds(const ek_blas *blas, kg_loop loop, size_t n)
{
    const kg_profile *profile = blas->stream->profile;
    const kg_costs *costs = profile->costs;
    const double pairs = (double)tiles_above(blas->slices);
    const double passes = (double)kg_pieces(blas->slices, loop == KG_WGMMA ? 2 : 1);
    return KG_BLOCK * KG_BLOCK *
           (2 * pairs * (double)n / costs->speeds[loop][KG_I8] +
            passes * (8 / costs->bandwidth + 4 * profile->f64_slowdown / costs->peak));
}

double ek_sliced_cost(const ek_blas *blas, kg_loop loop, size_t order, bool is_square)
{
    const kg_profile *profile = blas->stream->profile;
    const size_t n = kg_padded(order);
    /* Slicing reads an operand and writes its slices. Finishing reads half of c and all of d. */
    const double entry_bytes = (is_square ? 1 : 2) * (8.0 + blas->slices) + 20;
    double seconds =
        entry_bytes * (double)n * (double)n / (profile->costs->bandwidth * profile->compute_units);
    for (panel p = {0}; next_panel(blas, n / KG_BLOCK, is_square, &p);)
        seconds += profile->costs->launch +
                   (double)kg_pieces(p.end_tile - p.first_tile, profile->compute_units) *
                       round_seconds(blas, loop, n);
    return seconds;
}

/* ---- The table's entries ---- */

static void slice_blocks(ek_blas *blas, const ek_matrix *m, size_t top, size_t bottom, size_t shift,
                         cl_mem scales)
{
    if (top < bottom)
        EK_LAUNCH(blas->stream, kg_slice_rows, &NO_SPEC, (bottom - top) * KG_BLOCK,
                  ek_uint(kg_padded(m->rows)), ek_uint(blas->slices), ek_mem(m->memory),
                  ek_uint(top * KG_BLOCK), ek_mem(blas->sliced.slices.memory), ek_uint(top + shift),
                  ek_mem(scales));
}

static void launch(ek_blas *blas, const ek_product *product, ek_choice choice)
{
    ek_stream *stream = blas->stream;
    const kg_loop loop = choice.kernel->loop;
    const size_t n = kg_padded(product->c.rows), side = n / KG_BLOCK, total = tiles_above(side);
    const bool is_square = product->a.memory == product->b.memory;
    cl_mem tiles = tiles_for(blas, side);
    cl_mem slices = ek_reserve(stream, &blas->sliced.slices, slice_bytes(blas, n));
    cl_mem a_scales = ek_reserve(stream, &blas->sliced.scales[0], n * sizeof(cl_double));
    cl_mem b_scales = ek_reserve(stream, &blas->sliced.scales[1], n * sizeof(cl_double));
    const size_t steps =
        blas->steps ? kg_least(blas->steps, KG_MOST_SLICED_STEPS) : KG_MOST_SLICED_STEPS;
    const size_t round = ek_resident_groups(blas);
    const size_t per_launch =
        round * (size_t)ceil(EK_LAUNCH_SECONDS / round_seconds(blas, loop, n));

    size_t b_blocks = 0, paced = 0;
    for (panel p = {0}; next_panel(blas, side, is_square, &p); b_blocks = p.bottom) {
        const size_t shift = is_square ? 0 : held_blocks(blas, side) - p.bottom;
        slice_blocks(blas, &product->b, b_blocks, p.bottom, 0, b_scales);
        if (!is_square)
            slice_blocks(blas, &product->a, p.top, p.bottom, shift, a_scales);
        for (size_t first = p.first_tile; first < p.end_tile; first += per_launch) {
            const size_t count = kg_least(p.end_tile - first, per_launch);
            if (first > 0 && first + count > paced + per_launch) {
                ek_stream_pace(stream, (double)first / (double)total);
                paced = first;
            }
            EK_LAUNCH(stream, generator_of(loop), &NO_SPEC,
                      loop == KG_WGMMA ? kg_least(count, round) : count, ek_uint(n),
                      ek_uint(blas->slices), ek_uint(steps), ek_mem(slices), ek_uint(shift),
                      ek_mem(product->c.memory), ek_mem(tiles), ek_uint(first),
                      ek_uint(first + count));
        }
    }
    EK_LAUNCH(stream, kg_finish_sliced, &NO_SPEC, KG_SLICED_PIECES * total,
              ek_uint(product->c.rows), ek_uint(n), ek_mem(is_square ? b_scales : a_scales),
              ek_mem(b_scales), ek_mem(product->d), ek_mem(product->c.memory),
              ek_real(KG_F64, product->alpha), ek_real(KG_F64, product->beta),
              ek_real(KG_F64, product->gamma), ek_mem(tiles));
}

static bool serves(const ek_blas *blas, const ek_product *product, ek_choice choice)
{
    const kg_profile *profile = blas->stream->profile;
    if (!ek_is_sliced(blas, product) || blas->slices < KG_FEWEST_SLICES ||
        blas->slices > KG_MOST_SLICES || product->c.type != KG_F64 || product->c.batch != 1 ||
        !profile->has_f64)
        return false;
    return choice.kernel->loop == KG_WGMMA
               ? profile->wgmma != NULL
               : profile->units[KG_I8] && kg_warp_tile_items(KG_BLOCK) <= profile->max_group_size;
}

static double cost(const ek_blas *blas, const ek_product *product, ek_choice choice)
{
    return ek_sliced_cost(blas, choice.kernel->loop, product->c.rows,
                          product->a.memory == product->b.memory);
}

static void write_program(kg_source *source, const ek_blas *blas, const ek_product *product,
                          ek_choice choice)
{
    (void)product;
    generator_of(choice.kernel->loop)(source, blas->stream->profile, &NO_SPEC);
}

const ek_product_kernel EK_SLICED_WGMMA = {
    "sliced-wgmma", EKILN_ENGINE_MATRIX_UNITS, KG_WGMMA, true, serves, cost, launch, write_program};
const ek_product_kernel EK_SLICED_MMA = {
    "sliced-mma", EKILN_ENGINE_MATRIX_UNITS, KG_MMA, true, serves, cost, launch, write_program};
