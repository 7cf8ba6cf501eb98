#include "src/blas/tiling.h"

#include "kernelgen/gemm/warp_tiles.h"
#include "kernelgen/vendor/registers.h"
#include "src/blas/multiply.h"

static size_t tiles_of(const ek_general *product, size_t rows, size_t columns)
{
    return (product->rows + rows - 1) / rows * ((product->columns + columns - 1) / columns);
}

ek_tile_size ek_tile_size_for(const kg_profile *profile, const ek_general *product)
{
    const bool narrow = product->rows <= 32 || product->columns <= 32;
    const bool deep = product->depth >= 128;
    const size_t units = profile->compute_units;
    const size_t large = tiles_of(product, 128, 128) * product->batch;
    const size_t medium = tiles_of(product, 64, 64) * product->batch;
    if (product->depth <= 32 && product->form & (KG_X_SYMMETRIC | KG_Y_SYMMETRIC) &&
        !profile->is_cpu)
        return EK_ONE_STEP_TILE;
    if (profile->is_cpu)
        return narrow ? EK_SMALL_TILE : EK_MEDIUM_TILE;
    if (narrow || 2 * medium <= units)
        return deep && tiles_of(product, 32, 32) * product->batch <= 4 * units ? EK_DEEP_SMALL_TILE
                                                                               : EK_SMALL_TILE;
    /* Large tiles are faster by about an eighth, which their ragged edges must not waste. */
    if (deep && 4 * large >= 3 * units && 4 * large <= medium + medium / 8)
        return EK_LARGE_TILE;
    return deep && medium <= units ? EK_DEEP_MEDIUM_TILE : EK_MEDIUM_TILE;
}

static bool fits(const kg_profile *profile, const kg_general_spec *spec)
{
    return (spec->tile.item_rows < 8 || !kg_is_cramped(profile, kg_sums_in_f64(spec))) &&
           kg_tile_items(&spec->tile) <= profile->max_group_size &&
           kg_tiled_general_bytes(spec) <= profile->local_bytes;
}

/* Every item must fetch 4 entries of each operand, and every slice fill an instruction. */
static bool can_halve_depth(const kg_general_spec *spec)
{
    const kg_tile *tile = &spec->tile;
    return !spec->one_step && tile->columns * tile->depth >= 8 * kg_tile_items(tile) &&
           tile->depth >= 2 * tile->slices * (spec->on_matrix_units ? 16 : 1);
}

static kg_general_spec spec_of(const kg_profile *profile, kg_element element, ek_tile_size size,
                               bool on_matrix_units)
{
    enum {
        CPU,
        SINGLE_FMAS,
        DOUBLE_FMAS,
        DOUBLE_UNITS,
        KINDS
    };
    /* The GPU's were the fastest on an H100. */
    static const kg_tile tiles[EK_TILE_SIZES][KINDS] = {
        /* clang-format off */
        {{64, 64, 32, 8, 1}, {128, 128, 16, 8, 1}, {128, 64, 8, 8, 1}, {128, 128, 16, 8, 1}},
        {{64, 64, 32, 8, 1}, {64, 64, 32, 4, 2},   {64, 64, 16, 4, 2}, {64, 64, 32, 4, 2}},
        {{64, 64, 32, 8, 1}, {64, 64, 16, 4, 1},   {64, 64, 8, 4, 1},  {64, 64, 16, 4, 1}},
        {{32, 32, 32, 8, 1}, {32, 32, 64, 4, 4},   {32, 32, 32, 4, 4}, {32, 32, 64, 4, 4}},
        {{32, 32, 32, 8, 1}, {32, 32, 16, 4, 1},   {32, 32, 8, 4, 1},  {32, 32, 16, 4, 1}},
        {{64, 8, 32, 8, 1},  {32, 8, 128, 4, 16},  {32, 8, 64, 4, 16}},
        {{32, 32, 32, 4, 1}, {32, 32, 32, 4, 1},   {32, 32, 32, 4, 1}},
        /* clang-format on */
    };
    kg_general_spec spec = {element, .on_matrix_units = on_matrix_units && size < EK_THIN_TILE,
                            .one_step = size == EK_ONE_STEP_TILE};
    const bool f64 = kg_sums_in_f64(&spec);
    spec.tile = tiles[size][spec.on_matrix_units ? DOUBLE_UNITS
                            : profile->is_cpu    ? CPU
                            : f64                ? DOUBLE_FMAS
                                                 : SINGLE_FMAS];
    /* That leaves an item less to fetch ahead. */
    if (kg_is_cramped(profile, f64) && can_halve_depth(&spec))
        spec.tile.depth /= 2;
    while (!fits(profile, &spec) && can_halve_depth(&spec))
        spec.tile.depth /= 2;
    return spec;
}

static ek_tiling on_teams(const kg_profile *profile, kg_element element, ek_tile_size size)
{
    unsigned side = size == EK_LARGE_TILE ? 128 : size <= EK_MEDIUM_TILE ? 64 : 32;
    while (side >= 32 && kg_teams_items(side) > profile->max_group_size)
        side /= 2;
    return (ek_tiling){side >= 32 ? kg_mma_general : NULL, {element, {side, side}, true}};
}

ek_tiling ek_tiled(const kg_profile *profile, kg_element element, ek_tile_size size,
                   bool on_matrix_units)
{
    if (on_matrix_units && element >= KG_ELEMENT_F16 && size < EK_THIN_TILE)
        return on_teams(profile, element, size);
    ek_tiling tiling = {kg_tiled_general, spec_of(profile, element, size, on_matrix_units)};
    while (!fits(profile, &tiling.spec) && size < EK_SMALL_TILE)
        tiling.spec = spec_of(profile, element, ++size, on_matrix_units);
    if (!fits(profile, &tiling.spec))
        return (ek_tiling){0};
    /* These fill a compute unit each, so a last round of a few takes as long as a full one. */
    if (size == EK_LARGE_TILE && on_matrix_units) {
        const kg_general_spec quarter = spec_of(profile, element, EK_DEEP_MEDIUM_TILE, true);
        if (fits(profile, &quarter))
            tiling.quarter = quarter;
    }
    return tiling;
}

ek_tiling ek_shuffled(const kg_profile *profile, const ek_general *product)
{
    unsigned width = kg_shuffle_width(profile);
    while (width > 4 && width / 2 >= product->depth)
        width /= 2;
    return (ek_tiling){kg_shuffled_general, {product->element, {width < 16 ? width : 16, width}}};
}

ek_tiling ek_plain(kg_element element)
{
    return (ek_tiling){kg_plain_general, {element, {1, 1}}};
}

/* c' = alpha * y * x' + beta * c' */
static ek_general transposed(const ek_general *p)
{
    const unsigned firsts = KG_X_SYMMETRIC | KG_C_LOWER;
    return (ek_general){p->element,
                        p->columns,
                        p->rows,
                        p->depth,
                        p->batch,
                        p->y,
                        p->x,
                        ek_transposed(p->c),
                        (p->form & firsts) << 1 | (p->form & ~firsts) >> 1,
                        p->alpha,
                        p->beta};
}

static bool takes_a_group(kg_generator *generator)
{
    return generator == kg_tiled_general || generator == kg_mma_general;
}

static size_t tiles_per_group(const kg_profile *profile, kg_generator *generator,
                              const kg_general_spec *spec)
{
    return takes_a_group(generator) ? 1 : kg_untiled_group_size(profile) / spec->tile.columns;
}

/* Whole rounds of groups, so that the device stays full to the end of each launch. */
static size_t tiles_per_launch(const ek_stream *stream, const ek_general *product,
                               const ek_tiling *tiling)
{
    const ekiln_context *context = stream->context;
    const kg_profile *profile = stream->profile;
    const kg_general_spec *spec = &tiling->spec;
    const double speed =
        spec->on_matrix_units
            ? ek_method_speed(context, EK_MMA, kg_sums_in_f64(spec) ? KG_DOUBLE : KG_SPLIT)
            : ek_method_speed(context, EK_TILED, kg_sums_in_f64(spec) ? KG_DOUBLE : KG_SINGLE) /
                  (tiling->generator == kg_tiled_general ? 1 : 10);
    const size_t round =
        4 * (size_t)profile->compute_units * tiles_per_group(profile, tiling->generator, spec);
    const double operations =
        2.0 * spec->tile.rows * spec->tile.columns * (double)(product->depth + 32);
    const size_t tiles =
        round * (1 + (size_t)(EK_LAUNCH_SECONDS * speed / operations / (double)round));
    return tiles < 1 << 24 ? tiles : 1 << 24;
}

/* `first` counts the tiles of its own matrix, which is `member`. */
static void launch_tiles(ek_stream *stream, const ek_general *p, kg_generator *generator,
                         const kg_general_spec *spec, size_t member, size_t first, size_t count)
{
    const bool f64 = kg_sums_in_f64(spec);
    const size_t per_group = tiles_per_group(stream->profile, generator, spec);
    const unsigned form =
        p->form | (p->x.across == 1 ? KG_X_BY_ROWS : 0) | (p->y.across == 1 ? KG_Y_BY_ROWS : 0);
    EK_LAUNCH(stream, generator, spec, (count + per_group - 1) / per_group, ek_uint(p->rows),
              ek_uint(p->columns), ek_uint(p->depth), ek_uint(form), ek_real(f64, p->alpha),
              ek_real(f64, p->beta), ek_mem(p->x.memory), ek_ulong(ek_member(p->x, member).offset),
              ek_ulong(p->x.down * p->x.across), ek_ulong(p->x.stride), ek_mem(p->y.memory),
              ek_ulong(ek_member(p->y, member).offset), ek_ulong(p->y.down * p->y.across),
              ek_ulong(p->y.stride), EK_MATRIX_ARGS(ek_member(p->c, member)), ek_ulong(first),
              ek_uint(count));
}

void ek_launch_general(ek_stream *stream, const ek_general *product, const ek_tiling *tiling)
{
    const kg_tile *tile = &tiling->spec.tile;
    /* A thin tile lies along the longer side of C, and others along its lines in memory. */
    const bool turned = tiling->generator == kg_tiled_general && tile->columns == 8
                            ? product->rows < product->columns
                            : product->c.across != 1;
    ek_general p = turned ? transposed(product) : *product;
    if (p.alpha == 0 || p.depth == 0) {
        p.alpha = 0;
        p.depth = 0;
    }
    const size_t units = stream->profile->compute_units;
    const size_t per_matrix = tiles_of(&p, tile->rows, tile->columns);
    const size_t per_launch = tiles_per_launch(stream, &p, tiling);
    const size_t last_round = per_matrix * p.batch % units;
    const size_t quartered = tiling->quarter.tile.rows && 2 * last_round <= units ? last_round : 0;
    const size_t whole = per_matrix * p.batch - quartered;
    /* A kernel that fails to build must do so while C is whole. */
    if (quartered)
        launch_tiles(stream, &p, tiling->generator, &tiling->quarter, 0, 0, 0);
    for (size_t first = 0; first < whole; first += per_launch) {
        if (first > 0)
            ek_stream_pace(stream, (double)first / (double)whole);
        launch_tiles(stream, &p, tiling->generator, &tiling->spec, first / per_matrix,
                     first % per_matrix, whole - first < per_launch ? whole - first : per_launch);
    }
    p.form |= KG_QUARTERS;
    if (quartered)
        launch_tiles(stream, &p, tiling->generator, &tiling->quarter, whole / per_matrix,
                     4 * (whole % per_matrix), 4 * quartered);
}
