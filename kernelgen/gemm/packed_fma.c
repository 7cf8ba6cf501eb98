/* The portable product, and the kernel that finishes CLBlast's. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed.h"
#include "kernelgen/gemm/pipeline.h"
#include "kernelgen/gemm/tile.h"
#include "kernelgen/vendor/registers.h"

/* Each item computes 8 x 8 entries if it has the registers. */
static kg_tile tile_of(const kg_profile *profile, const kg_tiled_geometry *geometry, bool f64)
{
    return (kg_tile){geometry->side, geometry->side, geometry->depth,
                     kg_is_cramped(profile, f64) && profile->max_group_size >= 128 ? 4 : 8, 1};
}

static bool fits(const kg_profile *profile, const kg_tiled_geometry *geometry, bool f64)
{
    const kg_tile tile = tile_of(profile, geometry, f64);
    return geometry->side > 0 && (tile.item_rows == 8 || geometry->side < KG_BLOCK) &&
           kg_tile_items(&tile) <= profile->max_group_size &&
           geometry->buffers * kg_tile_bytes(&tile, f64) <= profile->local_bytes;
}

static kg_tiled_geometry default_geometry(const kg_profile *profile, bool f64)
{
    const unsigned side =
        profile->max_group_size >= 256 && !kg_is_cramped(profile, f64) ? KG_BLOCK : KG_BLOCK / 2;
    const unsigned shallow = f64 || kg_is_cramped(profile, f64) ? 8 : 16;
    const kg_tiled_geometry best = profile->is_cpu
                                       ? (kg_tiled_geometry){side, 32, 1}
                                       : (kg_tiled_geometry){side, shallow, 2, true, true};
    return fits(profile, &best, f64) ? best
                                     : (kg_tiled_geometry){side, shallow, 1, !profile->is_cpu};
}

kg_tiled_geometry kg_tiled_geometry_of(const kg_profile *profile, const kg_product_spec *spec)
{
    /* For GPUs, whose doubles take half the depth, and for CPUs. */
    static const kg_tiled_geometry others[KG_TILED_GEOMETRIES][2] = {
        /* clang-format off */
        {{0}},
        {{128, 32, 2, true, true}, {128, 64, 1}},
        {{128, 16, 2, true},       {128, 16, 1}},
        {{128, 16, 1, true},       {64, 32, 1}},
        {{128, 32, 1},             {64, 64, 1}},
        {{64, 16, 2, true}},
        {{64, 16, 1, true}},
        {{64, 32, 1}},
        /* clang-format on */
    };
    const bool f64 = spec->storage == KG_DOUBLE;
    kg_tiled_geometry geometry = others[spec->geometry][profile->is_cpu];
    geometry.depth /= f64 && !profile->is_cpu ? 2 : 1;
    return fits(profile, &geometry, f64) ? geometry : default_geometry(profile, f64);
}

unsigned kg_tiled_parts(const kg_profile *profile, const kg_product_spec *spec)
{
    return kg_tiled_geometry_of(profile, spec).side == KG_BLOCK ? 1 : 4;
}

static void begin(kg_source *source, const kg_profile *profile, kg_storage storage,
                  const char *name, const kg_tile *tile, unsigned words)
{
    const unsigned side = tile->rows;
    kg_begin(source, name, kg_tile_items(tile));
    kg_reserve_registers(source, profile, words);
    kg_define(source, "SIDE", side);
    kg_define(source, "CUTS", KG_BLOCK / side);
    kg_epilogue(source, profile, storage);
    kg_code(source, CL(
        INLINE uint own_job(uint first_job) {
            return first_job + get_group_id(0) / (CUTS * CUTS);
        }

        INLINE uint2 tile_corner(uint job) {
            const uint part = get_group_id(0) % (CUTS * CUTS);
            return (uint2)(job_row(job) + part / CUTS * SIDE, job_col(job) + part % CUTS * SIDE);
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

        INLINE void fetch(fetched *next, const operands *in, uint k) {
            UNROLL for (uint i = 0; i < LOADS; i++) {
                const bool left = staged_line(i) < DEPTH;
                next->eights[i].whole = load8(left ? in->a : in->b, in->n, min(k, in->n - DEPTH) + staged_line(i) % DEPTH,
                                              (left ? in->corner.x : in->corner.y) + get_local_id(0) % ACROSS * 8);
            }
        }

        INLINE void stage(local panels *to, fetched *next) {
            UNROLL for (uint i = 0; i < LOADS; i++) {
                local run *line = (staged_line(i) < DEPTH ? to->left : to->right)[staged_line(i) % DEPTH];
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
static void finish_from_local(kg_source *source, const kg_tile *tile)
{
    kg_epilogue_from_local(source, kg_tile_items(tile), tile->columns);
    kg_code(source, CL(
        INLINE void finish(const epilogue *e, uint2 corner, const sum *sums, local real *piece) {
            for (uint top = 0; top < SIDE; top += 16) {
                UNROLL for (uint i = 0; i < SUMS; i++) {
                    const uint dealt = own_row(i) / RUN, row = dealt % ACROSS * 8 + dealt / ACROSS * RUN + i % RUN;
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

void kg_tiled_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    const bool f64 = storage == KG_DOUBLE;
    const kg_tiled_geometry geometry = kg_tiled_geometry_of(profile, spec);
    const kg_tile tile = tile_of(profile, &geometry, f64);
    /* A CPU keeps sums in memory across a barrier, so there they restart at every step. */
    const unsigned restart = profile->is_cpu ? tile.depth : KG_RESTART_TERMS;
    const kg_pipeline pipeline = {geometry.buffers, f64 ? 0 : restart, geometry.prefetches,
                                  geometry.staggered};
    begin(source, profile, storage, "tiled_product", &tile, 192);
    kg_define_tile(source, profile, &tile, f64, NULL);
    define_staging(source);
    kg_accumulate(source, &pipeline);
    if (tile.item_rows == 8)
        finish_from_registers(source);
    else
        finish_from_local(source, &tile);
    kg_code(source, CL(
        KERNEL void tiled_product(PRODUCT_PARAMETERS) {
            local panels buffers[BUFFERS];
            if (order == 0)
                return;
            const uint j = own_job(first_job);
            const operands in = {a + MEMBER(j), b + MEMBER(j), n, tile_corner(JOB(j))};
            sum sums[SUMS];
            accumulate(sums, buffers, &in, order, 0);
            const epilogue e = EPILOGUE(j);
            finish(&e, in.corner, sums, (local real *)buffers);
        }
    ));
}

void kg_finish_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    begin(source, profile, storage, "finish_product",
          &(kg_tile){KG_BLOCK / 2, KG_BLOCK / 2, 0, 8, 1}, storage == KG_DOUBLE ? 192 : 128);
    kg_epilogue_from_registers(source);
    kg_define_text(source, "ACROSS", "(SIDE / 8)");
    kg_code(source, CL(
        KERNEL void finish_product(PRODUCT_PARAMETERS) {
            if (order == 0)
                return;
            const uint j = own_job(first_job);
            const epilogue e = EPILOGUE(j);
            const uint2 corner = tile_corner(JOB(j));
            const uint row = corner.x + get_local_id(0) / ACROSS * 8, col = corner.y + get_local_id(0) % ACROSS * 8;
            if (col > row)
                return;
            real8 sums[8];
            UNROLL for (uint i = 0; i < 8; i++)
                sums[i] = load8(e.c, n, row + i, col);
            finish_block(&e, row, col, sums);
        }
    ));
}
