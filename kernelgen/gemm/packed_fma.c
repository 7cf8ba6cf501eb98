/* The portable product, and the kernel that finishes CLBlast's. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed_kernels.h"
#include "kernelgen/gemm/pipeline.h"
#include "kernelgen/gemm/tile.h"
#include "kernelgen/vendor/registers.h"

/* Each item computes 8 x 8 entries if it has the registers. */
static kg_tile tile_of(const kg_profile *profile, const kg_fma_geometry *geometry, kg_type type)
{
    return (kg_tile){geometry->side, geometry->side, geometry->depth,
                     kg_is_cramped(profile, type) && profile->max_group_size >= 128 ? 4 : 8, 1};
}

static bool fits(const kg_profile *profile, const kg_fma_geometry *geometry, kg_type type)
{
    const kg_tile tile = tile_of(profile, geometry, type);
    return geometry->side > 0 && (tile.item_rows == 8 || geometry->side < KG_BLOCK) &&
           kg_tile_items(&tile) <= profile->max_group_size &&
           geometry->buffers * kg_tile_bytes(&tile, type) <= profile->local_bytes;
}

static kg_fma_geometry default_geometry(const kg_profile *profile, kg_type type)
{
    const unsigned side =
        profile->max_group_size >= 256 && !kg_is_cramped(profile, type) ? KG_BLOCK : KG_BLOCK / 2;
    const unsigned shallow = type == KG_F64 || kg_is_cramped(profile, type) ? 8 : 16;
    const kg_fma_geometry best = profile->is_cpu ? (kg_fma_geometry){side, 32, 1}
                                                 : (kg_fma_geometry){side, shallow, 2, true, true};
    return fits(profile, &best, type) ? best
                                      : (kg_fma_geometry){side, shallow, 1, !profile->is_cpu};
}

const char *const KG_FMA_GEOMETRY_NAMES[KG_FMA_GEOMETRIES + 1] = {
    "default",          "deep-staggered",    "two-buffer", "prefetching", "deep",
    "small-two-buffer", "small-prefetching", "small-deep", "shallow",     "small"};

kg_fma_geometry kg_fma_geometry_of(const kg_profile *profile, const kg_packed_spec *spec)
{
    /* For GPUs, whose doubles take half the depth, and for CPUs. */
    static const kg_fma_geometry others[KG_FMA_GEOMETRIES][2] = {
        /* clang-format off */
        {{0}},
        {{128, 32, 2, true, true}},
        {{128, 16, 2, true}},
        {{128, 16, 1, true}},
        {{128, 32, 1}, {128, 64, 1}},
        {{64, 16, 2, true}},
        {{64, 16, 1, true}},
        {{64, 32, 1},  {64, 64, 1}},
        {{0},          {128, 16, 1}},
        {{0},          {64, 32, 1}},
        /* clang-format on */
    };
    const kg_type type = kg_sum_type(spec->format.type);
    kg_fma_geometry geometry = others[spec->geometry][profile->is_cpu];
    geometry.depth /= profile->is_cpu ? 1 : kg_words(type);
    return fits(profile, &geometry, type) ? geometry : default_geometry(profile, type);
}

unsigned kg_fma_parts(const kg_profile *profile, const kg_packed_spec *spec)
{
    return kg_fma_geometry_of(profile, spec).side == KG_BLOCK ? 1 : 4;
}

static void begin(kg_source *source, const kg_profile *profile, const kg_packed_spec *spec,
                  const char *name, const kg_tile *tile, unsigned words)
{
    const unsigned side = tile->rows;
    kg_begin(source, name, kg_tile_items(tile));
    kg_reserve_registers(source, profile, words);
    kg_define(source, "SIDE", side);
    kg_define(source, "CUTS", KG_BLOCK / side);
    kg_epilogue(source, profile, spec, false);
    kg_code(source, CL(
        INLINE uint own_tile(uint first_tile) {
            return first_tile + get_group_id(0) / (CUTS * CUTS);
        }

        INLINE uint2 tile_corner(uint tile) {
            const uint part = get_group_id(0) % (CUTS * CUTS);
            return (uint2)(tile_row(tile) + part / CUTS * SIDE,
                           tile_col(tile) + part % CUTS * SIDE);
        }
    ));
}

/* Both operands are symmetric, so both are read along rows of k and neither is transposed. Each
 * eight is dealt out to the runs of one item, which so holds eight neighbouring columns. */
static void define_staging(kg_source *source)
{
    kg_define_text(source, "LOADS", "(2 * DEPTH * ACROSS / GROUP)");
    kg_code(source, CL(
        typedef struct {
            global const stored *a, *b;
            uint n;
            uint2 corner;
        } operands;

        typedef struct {
            union {
                real8 whole;
                run runs[8 / RUN];
            } eights[LOADS];
        } fetched;

        /* Of the left panel's lines, and then the right's. */
        INLINE uint staged_line(uint i) {
            return (uint)get_local_id(0) / ACROSS + i * (GROUP / ACROSS);
        }

        /* Of a compact real form, n is half the order, and the terms are the even rows. */
        INLINE void fetch(fetched *next, const operands *in, uint k) {
            UNROLL for (uint i = 0; i < LOADS; i++) {
                const bool left = staged_line(i) < DEPTH;
                next->eights[i].whole =
                    load8(left ? in->a : in->b, in->n << COMPACT,
                          (min(k, in->n - DEPTH) + staged_line(i) % DEPTH) << COMPACT,
                          (left ? in->corner.x : in->corner.y) + get_local_id(0) % ACROSS * 8);
            }
        }

        INLINE void stage(local panels *to, fetched *next) {
            UNROLL for (uint i = 0; i < LOADS; i++) {
                local run *line =
                    (staged_line(i) < DEPTH ? to->left : to->right)[staged_line(i) % DEPTH];
                UNROLL for (uint r = 0; r < 8 / RUN; r++)
                    line[r * ACROSS + get_local_id(0) % ACROSS] = next->eights[i].runs[r];
            }
        }
    ));
}

static void finish_from_registers(kg_source *source)
{
    kg_epilogue_from_registers(source);
    kg_code(source, CL(
        INLINE void finish(const epilogue *e, uint2 corner, const sum *sums, local real *piece) {
            finish_block(e, corner.x + 8 * own_down(), corner.y + 8 * own_across(), sums);
        }
    ));
}

/* An item with four rows has too few for a row of their mirror image. Panels of eight terms have
 * room for a piece. */
static void finish_from_local(kg_source *source, const kg_packed_spec *spec, const kg_tile *tile)
{
    kg_epilogue_from_local(source, spec, kg_tile_items(tile), tile->columns);
    kg_code(source, CL(
        INLINE void finish(const epilogue *e, uint2 corner, const sum *sums, local real *piece) {
            for (uint top = 0; top < SIDE; top += 16) {
                UNROLL for (uint i = 0; i < SUMS; i++) {
                    const uint dealt = own_row(i) / RUN;
                    const uint row = dealt % ACROSS * 8 + dealt / ACROSS * RUN + i % RUN;
                    if (row / 16 == top / 16)
                        vstore8(sums[i], own_across(), piece + row % 16 * PITCH);
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                finish_piece(e, corner.x + top, corner.y, piece, get_local_id(0));
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}

void kg_packed_fma(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_type type = kg_sum_type(((const kg_packed_spec *)spec)->format.type);
    const kg_fma_geometry geometry = kg_fma_geometry_of(profile, spec);
    const kg_tile tile = tile_of(profile, &geometry, type);
    /* A CPU keeps sums in memory across a barrier, so there they restart at every step. */
    const unsigned restart = profile->is_cpu ? tile.depth : KG_RESTART_TERMS;
    const kg_pipeline pipeline = {geometry.buffers, type == KG_F64 ? 0 : restart,
                                  geometry.prefetches, geometry.staggered};
    begin(source, profile, spec, "packed_fma", &tile, 192);
    kg_define_tile(source, profile, &tile, type, NULL);
    define_staging(source);
    kg_accumulate(source, &pipeline);
    if (tile.item_rows == 8)
        finish_from_registers(source);
    else
        finish_from_local(source, spec, &tile);
    kg_code(source, CL(
        KERNEL void packed_fma(PACKED_PARAMETERS) {
            local panels buffers[BUFFERS];
            if (order == 0)
                return;
            const uint j = own_tile(first_tile);
            const operands in = {a + A_AT(j), b + B_AT(j), n, tile_corner(TILE(j))};
            sum sums[SUMS];
            accumulate(sums, buffers, &in, order, 0);
            const epilogue e = EPILOGUE(j);
            finish(&e, in.corner, sums, (local real *)buffers);
        }
    ));
}

void kg_finish_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_type type = ((const kg_packed_spec *)spec)->format.type;
    begin(source, profile, spec, "finish_product", &(kg_tile){KG_BLOCK / 2, KG_BLOCK / 2, 0, 8, 1},
          64 + 64 * kg_words(type));
    kg_epilogue_from_registers(source);
    kg_define_text(source, "ACROSS", "(SIDE / 8)");
    kg_code(source, CL(
        KERNEL void finish_product(PACKED_PARAMETERS) {
            if (order == 0)
                return;
            const uint j = own_tile(first_tile);
            const epilogue e = EPILOGUE(j);
            const uint2 corner = tile_corner(TILE(j));
            const uint row = corner.x + get_local_id(0) / ACROSS * 8;
            const uint col = corner.y + get_local_id(0) % ACROSS * 8;
            if (col > row)
                return;
            real8 sums[8];
            UNROLL for (uint i = 0; i < 8; i++)
                sums[i] = load8(e.c, n, row + i, col);
            finish_block(&e, row, col, sums);
        }
    ));
}
