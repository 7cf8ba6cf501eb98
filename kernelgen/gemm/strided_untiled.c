/* The general products that stage nothing in local memory. */
#include "kernelgen/gemm/shuffle_product.h"
#include "kernelgen/gemm/strided_operands.h"
#include "kernelgen/vendor/lanes.h"
#include "kernelgen/vendor/registers.h"

unsigned kg_untiled_group_size(const kg_profile *profile)
{
    return kg_group_size(profile, 128);
}

unsigned kg_shuffle_width(const kg_profile *profile)
{
    return kg_group_size(profile, profile->lanes && profile->lanes < KG_WIDEST_SEGMENT
                                      ? profile->lanes
                                      : KG_WIDEST_SEGMENT);
}

void kg_shuffle_product(kg_source *source)
{
    kg_code(source, CL(
        real sums[TILE_ROWS];
        UNROLL for (uint i = 0; i < TILE_ROWS; i++)
            sums[i] = 0;
        for (uint first = 0; first < depth; first += TILE_COLUMNS) {
            real own_x[TILE_ROWS], own_y[TILE_COLUMNS];
            UNROLL for (uint i = 0; i < TILE_ROWS; i++)
                own_x[i] = X(i, first + lane);
            UNROLL for (uint k = 0; k < TILE_COLUMNS; k++)
                own_y[k] = Y(first + k);
            UNROLL_LANES for (uint k = 0; k < TILE_COLUMNS; k++) {
                UNROLL_LANES for (uint i = 0; i < TILE_ROWS; i++)
                    sums[i] += lane_read(own_x[i], first_lane + k) * own_y[k];
            }
        }
    ));
}

void kg_strided_shuffled(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_profile with_lanes = *profile;
    with_lanes.lanes = profile->lanes ? profile->lanes : kg_shuffle_width(profile);
    with_lanes.emulated |= !profile->lanes;
    kg_begin_strided(source, spec, "strided_shuffled", kg_untiled_group_size(profile));
    const kg_tile *tile = &((const kg_strided_spec *)spec)->tile;
    kg_reserve_registers(source, profile,
                         kg_words(kg_strided_sums(spec)) * (2 * tile->rows + tile->columns) * 3);
    kg_lanes(source, &with_lanes, kg_strided_sums(spec));
    kg_define_text(source, "X(i, k)", "widen(entry(&in.x, i, k, depth))");
    kg_define_text(source, "Y(k)", "widen(entry(&in.y, lane, k, depth))");
    kg_code(source, CL(
        KERNEL void strided_shuffled(STRIDED_PARAMETERS) {
            LANE_SPACE;
            if (rows == 0)
                return;
            const uint tile = get_global_id(0) / TILE_COLUMNS;
            const uint lane = get_local_id(0) % TILE_COLUMNS;
            const uint first_lane = get_local_id(0) % LANES - lane;
            /* Segments past the last tile repeat it, because every lane must reach the shuffles. */
            const uint3 place = locate(first_tile + min(tile, tiles - 1), rows, columns, 0);
            const operands in = OPERANDS;
    ));
    kg_shuffle_product(source);
    kg_code(source, CL(
            if (tile < tiles) {
                element old[TILE_ROWS];
                UNROLL for (uint i = 0; i < TILE_ROWS; i++)
                    old[i] = old_result(&in, i, lane);
                UNROLL for (uint i = 0; i < TILE_ROWS; i++)
                    if (is_inside(&in, i, lane))
                        *result_at(&in, i, lane) = blend(&in, sums[i], old[i]);
            }
        }
    ));
}

void kg_strided_plain(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin_strided(source, spec, "strided_plain", kg_untiled_group_size(profile));
    kg_code(source, CL(
        KERNEL void strided_plain(STRIDED_PARAMETERS) {
            if (get_global_id(0) >= tiles)
                return;
            const ulong tile = first_tile + get_global_id(0);
            const uint3 place =
                (uint3)(tile / columns % rows, tile % columns, tile / columns / rows);
            const operands in = OPERANDS;
            real sum = 0;
            for (uint k = 0; k < depth; k++)
                sum += widen(entry(&in.x, 0, k, depth)) * widen(entry(&in.y, 0, k, depth));
            *in.c = blend(&in, sum, old_result(&in, 0, 0));
        }
    ));
}
