/* The product of 16-bit operands on Hopper's wgmma, fed through a ring. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed_kernels.h"
#include "kernelgen/gemm/ring.h"

static void define_loads(kg_source *source)
{
    kg_define_text(source, "OPERAND", "(TILE_BYTES << SPLIT)");
    kg_code(source, CL(
        typedef struct {
            global const stored *a, *b;
            uint n, tile;
        } operands;

        INLINE void load_step(ring *r, const operands *in, uint k) {
            const uint wide = in->tile & 1, to = stage_address(r);
            const uint row = tile_row(in->tile), col = tile_col(in->tile);
            claim(r, (2 + wide) * OPERAND);
            copy_async(to, in->a + chunk_index(in->n, row, k), OPERAND, filled(r));
            copy_async(to + OPERAND, in->b + chunk_index(in->n, col, k), OPERAND, filled(r));
            if (wide)
                copy_async(to + 2 * OPERAND, in->b + chunk_index(in->n, col + 128, k), OPERAND,
                           filled(r));
        }
    ));
}

static void define_multiply(kg_source *source)
{
    kg_code(source, CL(
        /* Overwrites the sums with those of the next steps. */
        INLINE void multiply_steps(ring *r, const operands *in, float *sums, bool wide, uint first,
                                   uint steps) {
            uint last = 0;
            for (uint step = 0; step < steps; step++, advance(r)) {
                const uint a = own_rows(stage_address(r)), b = stage_address(r) + OPERAND;
                if (EMULATED)
                    load_step(r, in, 64 * (first + step));
                await(filled(r), r->parity);
                wgmma_begin();
                if (SPLIT) {
                    multiply_tiles(r, sums, wide, a + TILE_BYTES, b, step);
                    multiply_tiles(r, sums, wide, a, b + TILE_BYTES, 1);
                }
                multiply_tiles(r, sums, wide, a, b, SPLIT ? 1 : step);
                wgmma_end();
                if (step > 0)
                    release(last);
                last = emptied(r);
            }
            if (wide)
                wgmma256_finish(sums);
            else
                wgmma128_finish(sums);
            release(last);
        }

        INLINE void finish_tile(const epilogue *e, uint tile, const float *sums, uint columns,
                                local float *piece) {
            const uint own = get_local_id(0) % 32, top = tile_row(tile) + get_local_id(0) / 32 * 16;
            local float2 *pairs = (local float2 *)(piece + own / 4 * PITCH) + own % 4;
            UNROLL for (uint left = 0; left < columns; left += PIECE_COLUMNS) {
                UNROLL for (uint j = 0; j < PIECE_COLUMNS / 8; j++) {
                    const float *four = sums + left / 2 + 4 * j;
                    pairs[4 * j] = (float2)(four[0], four[1]);
                    pairs[4 * j + 4 * PITCH] = (float2)(four[2], four[3]);
                }
                sync_warp();
                finish_piece(e, top, tile_col(tile) + left, piece, own);
                sync_warp();
            }
        }

        INLINE void multiply_tile(ring *r, const operands *in, const epilogue *e, uint steps,
                                  local float *piece) {
            const uint tile = in->tile;
            if (SPLIT) {
                float sums[64] = {0}, totals[64] = {0};
                for (uint step = 0; step < steps; step += RESTART_STEPS) {
                    multiply_steps(r, in, sums, false, step,
                                   min(steps - step, (uint)RESTART_STEPS));
                    UNROLL for (uint i = 0; i < 64; i++)
                        totals[i] += sums[i];
                }
                finish_tile(e, tile, totals, 128, piece);
            } else if (tile & 1) {
                float sums[128] = {0};
                multiply_steps(r, in, sums, true, 0, steps);
                finish_tile(e, tile, sums, 256, piece);
            } else {
                float sums[64] = {0};
                multiply_steps(r, in, sums, false, 0, steps);
                finish_tile(e, tile, sums, 128, piece);
            }
        }
    ));
}

void kg_packed_wgmma(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_format format = ((const kg_packed_spec *)spec)->format;
    const bool split = format.storage == KG_SPLIT;
    kg_begin_ring(source, profile, "packed_wgmma");
    kg_define(source, "RESTART_STEPS", KG_RESTART_TERMS / 64);
    kg_epilogue(source, profile, spec, !split);
    kg_epilogue_from_local(source, spec, 32, 64);
    kg_define_ring(source, profile, format.type, split ? 3 : 4, split ? 4 : 3);
    define_loads(source);
    define_multiply(source);
    kg_code(source, CL(
        KERNEL void packed_wgmma(PACKED_PARAMETERS) {
            RING_SPACE;
            local float2 pieces[8][8 * PITCH];
            if (order == 0)
                return;
            const uint item = get_local_id(0), steps = (order + 63) / 64;
            ring r = OPEN_RING;
            barrier(CLK_LOCAL_MEM_FENCE);

            const uint own_first = first_tile + get_group_id(0), groups = get_num_groups(0);
            if (MULTIPLIES) {
                for (uint j = own_first; j < end_tile; j += groups) {
                    const operands in = {a + A_AT(j), b + B_AT(j), n, TILE(j)};
                    const epilogue e = EPILOGUE(j);
                    multiply_tile(&r, &in, &e, steps, (local float *)pieces[item / 32]);
                }
            } else if (COPIES) {
                for (uint j = own_first; j < end_tile; j += groups) {
                    const operands in = {a + A_AT(j), b + B_AT(j), n, TILE(j)};
                    for (uint k = 0; k < 64 * steps; k += 64, advance(&r))
                        load_step(&r, &in, k);
                }
            }
        }
    ));
}
