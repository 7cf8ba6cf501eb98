/* The product of a matrix with a vector that needs no memory, because its entries are hashed. */
#include "kernelgen/lapack/common.h"

double kg_probe_entry(uint32_t seed, uint32_t index)
{
    uint32_t bits = (index + seed) * 0x9e3779b1U;
    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return (double)(bits >> 8) * 0x1p-23 - 1;
}

/* A group takes SIDE rows, and the last `reach` of a `chunk` of the terms. It writes each row's
 * sum, or with `squares` only the sum of their squares. The diagonal counts `diagonal` times. */
void kg_probe_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_dense_begin(source, profile, "probe_product", kg_dense_group(profile), spec);
    kg_define(source, "SIDE", KG_TILE_SIDE);
    kg_define_text(source, "SHARE", "(SIDE * SIDE / GROUP)");
    kg_code(source, CL(
        INLINE real probe_entry(uint seed, uint index) {
            uint bits = (index + seed) * 0x9e3779b1u;
            bits = (bits ^ bits >> 15) * 0x85ebca6bu;
            bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
            return (float)(bits >> 8) * 0x1p-23f - 1;
        }

        KERNEL void probe_product(uint order, uint terms, uint chunk, uint reach, uint seed,
                                  real diagonal, uint squares, global const real *m, ulong offset,
                                  ulong down, ulong across, global real *out, ulong out_offset) {
            local real tile[SIDE][SIDE + 1];
            if (order == 0)
                return;
            const uint item = get_local_id(0), group = get_group_id(0);
            const uint strips = (order + SIDE - 1) / SIDE;
            const uint top = group % strips * SIDE, start = group / strips * chunk;
            const uint length = min(chunk, terms - start), end = start + length;
            const uint first = end - min(reach, length), near = item % SIDE;
            real sums[SHARE] = {0};
            _Pragma("unroll 2") for (uint left = first; left < end; left += SIDE) {
                UNROLL for (uint k = 0; k < SHARE; k++) {
                    const uint far = item / SIDE + k * (GROUP / SIDE);
                    const uint row = top + (down == 1 ? near : far);
                    const uint column = left + (down == 1 ? far : near);
                    const real x = load_if(row < order && column < end,
                                           m + offset + row * down + column * across);
                    sums[k] += (row == column ? diagonal * x : x) * probe_entry(seed, column);
                }
            }
            UNROLL for (uint k = 0; k < SHARE; k++) {
                const uint far = item / SIDE + k * (GROUP / SIDE);
                tile[down == 1 ? near : far][down == 1 ? far : near] = sums[k];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            real sum = 0;
            UNROLL for (uint i = 0; i < SIDE; i++)
                sum += tile[near][i];
            if (item < SIDE)
                tile[item][SIDE] = sum * sum;
            barrier(CLK_LOCAL_MEM_FENCE);
            real total = 0;
            UNROLL for (uint i = 0; i < SIDE; i++)
                total += tile[i][SIDE];
            if (squares ? item == 0 : item < SIDE && top + item < order)
                out[out_offset + (squares ? group : (ulong)(group / strips) * order + top + item)] =
                    squares ? total : sum;
            END_TOGETHER;
        }
    ));
}
