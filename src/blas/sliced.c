#include "src/blas/sliced.h"

#include "kernelgen/gemm/warp_tiles.h"
#include "src/blas/speed.h"
#include "src/runtime/kernel.h"

#include <math.h>
#include <stdlib.h>

static kg_generator *generator_of(kg_loop loop)
{
    return loop == KG_WGMMA ? kg_sliced_wgmma : kg_sliced_mma;
}

/* ---- Panels ---- */

/* A product has a line of lower tiles for each of `lines` blocks of one operand, which is sliced a
 * few blocks at a time. All `side` blocks of the other stay. The lines are rows, and b stays. But
 * a compact real form has only half of the rows, so there the lines are columns, and a stays. */
typedef struct grid {
    size_t n, lines, side;
    bool by_columns;
} grid;

static grid grid_of(const ek_matrix *c)
{
    const size_t n = kg_padded(c->rows), lines = n / KG_BLOCK;
    return (grid){n, lines, c->is_compact ? kg_pieces(lines, 2) : lines, c->is_compact};
}

/* A range of the tiles, counted along their lines, and the lines that they are in. */
typedef struct panel {
    size_t first_tile, end_tile;
    size_t top, bottom;
} panel;

static size_t triangle(size_t side)
{
    return side * (side + 1) / 2;
}

/* Column c starts in row c / 2. */
static size_t tiles_before(const grid *g, size_t line)
{
    return g->by_columns ? line * g->side - (line - 1) * (line - 1) / 4 : triangle(line);
}

/* The blocks that the workspace holds. Those of b fill it from the start, and a's are at its end.
 */
static size_t held_blocks(const ek_blas *blas, const grid *g)
{
    return g->side + kg_least(g->side, blas->panel ? kg_pieces(blas->panel, KG_BLOCK)
                                                   : kg_pieces(g->side, 4));
}

/* A panel may take the room of the blocks that rows do not need yet, or columns any more. */
static size_t last_line_with_room(const ek_blas *blas, const grid *g, size_t top)
{
    const size_t held = held_blocks(blas, g);
    return kg_least(g->lines, g->by_columns ? top + held - g->side + top / 2 : (held + top) / 2);
}

/* Steps from zeros through the panels. Each is whole rounds, if it can be. */
static bool next_panel(const ek_blas *blas, const grid *g, bool is_square, panel *p)
{
    if (p->end_tile == tiles_before(g, g->lines))
        return false;
    p->first_tile = p->end_tile;
    while (tiles_before(g, p->top + 1) <= p->first_tile)
        p->top++;
    p->bottom = is_square ? g->lines : last_line_with_room(blas, g, p->top);
    const size_t count = tiles_before(g, p->bottom) - p->first_tile;
    const size_t round = ek_resident_groups(blas);
    p->end_tile += p->bottom < g->lines && count > round ? count / round * round : count;
    while (tiles_before(g, p->bottom - 1) >= p->end_tile)
        p->bottom--;
    return true;
}

static void list_panel(const grid *g, const panel *p, cl_uint *tiles)
{
    for (size_t band = p->top; band < p->bottom; band += EK_BAND_ROWS)
        for (size_t along = 0; along < g->side; along++)
            for (size_t line = band; line < kg_least(band + EK_BAND_ROWS, p->bottom); line++) {
                const size_t start = g->by_columns ? line / 2 : 0;
                const size_t number = tiles_before(g, line) + along - start;
                if (along >= start && number >= p->first_tile &&
                    number < kg_least(p->end_tile, tiles_before(g, line + 1)))
                    *tiles++ = (cl_uint)(g->by_columns ? along << 16 | line << 1
                                                       : line << 16 | along << 1);
            }
}

/* The order that panels need serves a square too. */
static cl_mem tiles_for(ek_blas *blas, const grid *g)
{
    ek_stream *stream = blas->stream;
    ek_sliced_workspace *own = &blas->sliced;
    if (own->lines == g->lines && own->side == g->side && own->blocks == held_blocks(blas, g))
        return own->tiles.memory;
    const size_t bytes = tiles_before(g, g->lines) * sizeof(cl_uint);
    cl_uint *tiles = malloc(bytes);
    if (!tiles)
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "list a product's tiles");
    for (panel p = {0}; tiles && next_panel(blas, g, false, &p);)
        list_panel(g, &p, tiles + p.first_tile);
    ek_reserve_filled(stream, &own->tiles, bytes, tiles);
    free(tiles);
    own->lines = stream->status == EKILN_OK ? g->lines : 0;
    own->side = g->side;
    own->blocks = held_blocks(blas, g);
    return own->tiles.memory;
}

static size_t slice_bytes(const ek_blas *blas, const grid *g)
{
    return held_blocks(blas, g) * KG_BLOCK * g->n * blas->slices;
}

uint64_t ek_sliced_bytes(const ek_blas *blas, const ek_matrix *c)
{
    const grid g = grid_of(c);
    return slice_bytes(blas, &g) + 2 * g.n * sizeof(cl_double) +
           tiles_before(&g, g.lines) * sizeof(cl_uint);
}

/* ---- Costs ---- */

/* For a tile on each compute unit. Every level reads and writes the tile, with two operations in
 * f64 for each entry. */
static double round_seconds(const ek_blas *blas, kg_loop loop, size_t n)
{
    const kg_profile *profile = blas->stream->profile;
    const kg_costs *costs = profile->costs;
    const double pairs = (double)triangle(blas->slices);
    const double passes = (double)kg_pieces(blas->slices, loop == KG_WGMMA ? 2 : 1);
    return KG_BLOCK * KG_BLOCK *
           (2 * pairs * (double)n / costs->speeds[loop][KG_I8] +
            passes * (8 / costs->bandwidth + 4 * profile->f64_slowdown / costs->peak));
}

double ek_sliced_cost(const ek_blas *blas, kg_loop loop, const ek_matrix *c, bool is_square)
{
    const kg_profile *profile = blas->stream->profile;
    const grid g = grid_of(c);
    const size_t n = g.n;
    is_square &= !c->is_compact;
    /* Slicing reads an operand and writes its slices. Finishing reads half of c and all of d. */
    const double entry_bytes = (is_square ? 1 : 2) * (8.0 + blas->slices) + 20;
    double seconds = entry_bytes * (double)n * (double)(g.side * KG_BLOCK) /
                     (profile->costs->bandwidth * profile->compute_units);
    for (panel p = {0}; next_panel(blas, &g, is_square, &p);)
        seconds += profile->costs->launch +
                   (double)kg_pieces(p.end_tile - p.first_tile, profile->compute_units) *
                       round_seconds(blas, loop, n);
    return seconds;
}

/* ---- The table's entries ---- */

static bool shares_slices(const ek_product *product)
{
    return product->a.memory == product->b.memory && !product->c.is_compact;
}

/* Into the workspace's blocks from `place` on. */
static void slice_blocks(ek_blas *blas, const ek_matrix *m, size_t top, size_t bottom, size_t place,
                         cl_mem scales, unsigned makes_odd_rows)
{
    if (top < bottom)
        EK_LAUNCH(blas->stream, kg_slice_rows, &makes_odd_rows, (bottom - top) * KG_BLOCK,
                  ek_uint(kg_padded(m->rows)), ek_uint(blas->slices), ek_mem(m->memory),
                  ek_uint(top * KG_BLOCK), ek_mem(blas->scratch.memory), ek_uint(place),
                  ek_mem(scales));
}

/* Slices what the panel needs beyond the lines that are `done`, and returns the kernel's shifts. */
static size_t slice_panel(ek_blas *blas, const ek_product *product, const grid *g, const panel *p,
                          size_t done)
{
    cl_mem a_scales = blas->sliced.scales[0].memory, b_scales = blas->sliced.scales[1].memory;
    const size_t shift = held_blocks(blas, g) - (g->by_columns ? g->side : p->bottom);
    if (g->by_columns) {
        slice_blocks(blas, &product->a, 0, done ? 0 : g->side, shift, a_scales, false);
        slice_blocks(blas, &product->b, p->top, p->bottom, 0, b_scales, true);
        return p->top << 16 | shift;
    }
    slice_blocks(blas, &product->b, done, p->bottom, done, b_scales, false);
    if (shares_slices(product))
        return 0;
    slice_blocks(blas, &product->a, p->top, p->bottom, p->top + shift, a_scales, false);
    return shift;
}

static void launch(ek_blas *blas, const ek_product *product, ek_choice choice)
{
    ek_stream *stream = blas->stream;
    const kg_loop loop = choice.kernel->loop;
    const grid g = grid_of(&product->c);
    const size_t n = g.n, total = tiles_before(&g, g.lines);
    const unsigned is_compact = product->c.is_compact;
    const bool is_square = shares_slices(product);
    cl_mem tiles = tiles_for(blas, &g);
    cl_mem slices = ek_reserve(stream, &blas->scratch, slice_bytes(blas, &g));
    cl_mem a_scales = ek_reserve(stream, &blas->sliced.scales[0], n * sizeof(cl_double));
    cl_mem b_scales = ek_reserve(stream, &blas->sliced.scales[1], n * sizeof(cl_double));
    const size_t steps =
        blas->steps ? kg_least(blas->steps, KG_MOST_SLICED_STEPS) : KG_MOST_SLICED_STEPS;
    const size_t round = ek_resident_groups(blas);
    const size_t per_launch =
        round * (size_t)ceil(EK_LAUNCH_SECONDS / round_seconds(blas, loop, n));

    size_t done = 0, paced = 0;
    for (panel p = {0}; next_panel(blas, &g, is_square, &p); done = p.bottom) {
        const size_t shifts = slice_panel(blas, product, &g, &p, done);
        for (size_t first = p.first_tile; first < p.end_tile; first += per_launch) {
            const size_t count = kg_least(p.end_tile - first, per_launch);
            if (first > 0 && first + count > paced + per_launch) {
                ek_stream_pace(stream, (double)first / (double)total);
                paced = first;
            }
            EK_LAUNCH(stream, generator_of(loop), &is_compact,
                      loop == KG_WGMMA ? kg_least(count, round) : count, ek_uint(n),
                      ek_uint(blas->slices), ek_uint(steps), ek_mem(slices), ek_uint(shifts),
                      ek_mem(product->c.memory), ek_mem(tiles), ek_uint(first),
                      ek_uint(first + count));
        }
    }
    EK_LAUNCH(stream, kg_finish_sliced, &is_compact, (KG_SLICED_PIECES << is_compact) * total,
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
    return ek_sliced_cost(blas, choice.kernel->loop, &product->c,
                          product->a.memory == product->b.memory);
}

static void write_program(kg_source *source, const ek_blas *blas, const ek_product *product,
                          ek_choice choice)
{
    const unsigned is_compact = product->c.is_compact;
    generator_of(choice.kernel->loop)(source, blas->stream->profile, &is_compact);
}

const ek_product_kernel EK_SLICED_WGMMA = {
    "sliced-wgmma", EKILN_ENGINE_MATRIX_UNITS, KG_WGMMA, true, serves, cost, launch, write_program};
const ek_product_kernel EK_SLICED_MMA = {
    "sliced-mma", EKILN_ENGINE_MATRIX_UNITS, KG_MMA, true, serves, cost, launch, write_program};
