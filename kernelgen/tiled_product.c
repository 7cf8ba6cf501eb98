/* The portable product, and the kernel that finishes CLBlast's. */
#include "kernelgen/epilogue.h"
#include "kernelgen/product.h"

/* Each item computes 8 x 8 entries. */
static unsigned tile_side(const kg_profile *profile)
{
    return profile->max_group_size >= 256 ? KG_BLOCK : KG_BLOCK / 2;
}

unsigned kg_tiled_parts(const kg_profile *profile)
{
    return tile_side(profile) == KG_BLOCK ? 1 : 4;
}

static void begin(kg_source *source, const kg_profile *profile, kg_storage storage,
                  const char *name, unsigned side)
{
    kg_begin(source, name, side * side / 64);
    kg_define(source, "SIDE", side);
    kg_define(source, "ACROSS", side / 8);
    kg_define(source, "CUTS", KG_BLOCK / side);
    kg_epilogue(source, profile, storage);
    kg_epilogue_from_registers(source);
    kg_code(source, CL(
        INLINE uint2 tile_corner(global const uint *jobs) {
            const uint job = jobs[get_group_id(0) / (CUTS * CUTS)], part = get_group_id(0) % (CUTS * CUTS);
            return (uint2)(job_row(job) + part / CUTS * SIDE, job_col(job) + part % CUTS * SIDE);
        }
    ));
}

/* Both operands are symmetric, so both are read along rows of k and neither is transposed. */
void kg_tiled_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    begin(source, profile, storage, "tiled_product", tile_side(profile));
    /* A CPU keeps sums in memory across a barrier, so there they restart at every step. */
    const unsigned depth = profile->is_cpu && profile->local_bytes >= 65536 ? 32
                           : storage == KG_DOUBLE                           ? 8
                                                                            : 16;
    kg_define(source, "DEPTH", depth);
    kg_define(source, "RESTART",
              storage == KG_DOUBLE ? 0
              : profile->is_cpu    ? depth
                                   : KG_RESTART_TERMS);
    kg_code(source, CL(
        /* The two fours of an eight lie apart, so that neighbouring items read different banks. */
        typedef real4 panel[DEPTH][2][ACROSS];

        INLINE void stage(local panel *to, global const stored *matrix, uint n, uint k, uint col) {
            for (uint i = get_local_id(0); i < DEPTH * ACROSS; i += GROUP) {
                const real8 x = load8(matrix, n, k + i / ACROSS, col + i % ACROSS * 8);
                (*to)[i / ACROSS][0][i % ACROSS] = x.lo;
                (*to)[i / ACROSS][1][i % ACROSS] = x.hi;
            }
        }

        KERNEL void tiled_product(PRODUCT_PARAMETERS) {
            local panel left, right;
            if (order == 0)
                return;
            const uint2 corner = tile_corner(jobs + first_job);
            const uint down = get_local_id(0) / ACROSS, across = get_local_id(0) % ACROSS;
            real8 sums[8], totals[8];
            UNROLL for (uint i = 0; i < 8; i++)
                sums[i] = totals[i] = 0;

            for (uint k = 0; k < order; k += DEPTH) {
                stage(&left, a, n, k, corner.x);
                stage(&right, b, n, k, corner.y);
                barrier(CLK_LOCAL_MEM_FENCE);
                UNROLL for (uint j = 0; j < DEPTH; j++) {
                    const real8 x = (real8)(left[j][0][down], left[j][1][down]);
                    const real8 y = (real8)(right[j][0][across], right[j][1][across]);
                    UNROLL for (uint i = 0; i < 8; i++)
                        sums[i] += lane(x, i) * y;
                }
                if (RESTART == DEPTH || (RESTART && ((k + DEPTH) & (RESTART - 1)) == 0)) {
                    UNROLL for (uint i = 0; i < 8; i++) {
                        totals[i] += sums[i];
                        sums[i] = 0;
                    }
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }

            UNROLL for (uint i = 0; i < 8; i++)
                totals[i] += sums[i];
            const epilogue e = EPILOGUE;
            finish_block(&e, corner.x + 8 * down, corner.y + 8 * across, totals);
        }
    ));
}

void kg_finish_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, ((const kg_product_spec *)spec)->storage, "finish_product",
          KG_BLOCK / 2);
    kg_code(source, CL(
        KERNEL void finish_product(PRODUCT_PARAMETERS) {
            if (order == 0)
                return;
            const uint2 corner = tile_corner(jobs + first_job);
            const uint row = corner.x + get_local_id(0) / ACROSS * 8, col = corner.y + get_local_id(0) % ACROSS * 8;
            if (col > row)
                return;
            real8 sums[8];
            UNROLL for (uint i = 0; i < 8; i++)
                sums[i] = load8(c, n, row + i, col);
            const epilogue e = EPILOGUE;
            finish_block(&e, row, col, sums);
        }
    ));
}
