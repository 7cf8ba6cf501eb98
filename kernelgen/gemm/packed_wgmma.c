/* The product on Hopper. One item copies operands into a ring in local memory, running ahead from
 * one tile into the next, while two warpgroups each multiply 64 rows. An emulation cannot wait for
 * another item, so there each item issues a step's copies itself. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed_kernels.h"
#include "kernelgen/vendor/mma.h"

static void define_ring(kg_source *source, bool split)
{
    kg_define(source, "TILE_BYTES", KG_BLOCK * 128);
    kg_define(source, "STAGES", split ? 3 : 4);
    kg_define_text(source, "OPERAND", "(TILE_BYTES << SPLIT)");
    kg_define_text(source, "STAGE", split ? "(4 * TILE_BYTES)" : "(3 * TILE_BYTES)");
    kg_code(source, CL(
        typedef struct {
            uint base, signals;
            uint stage, parity;
            RING_STATE
        } ring;

        typedef struct {
            global const stored *a, *b;
            uint n, tile;
        } operands;

        INLINE uint filled(const ring *r) {
            return r->signals + 16 * r->stage;
        }

        INLINE uint emptied(const ring *r) {
            return filled(r) + 8;
        }

        INLINE void advance(ring *r) {
            r->stage = r->stage == STAGES - 1 ? 0 : r->stage + 1;
            r->parity ^= r->stage == 0;
        }

        INLINE void release(uint signal) {
            if (get_local_id(0) % 128 == 0)
                arrive(signal);
        }

        INLINE void load_step(ring *r, const operands *in, uint k) {
            const uint wide = in->tile & 1, to = r->base + r->stage * STAGE;
            const uint row = tile_row(in->tile), col = tile_col(in->tile);
            await(emptied(r), r->parity ^ 1);
            arrive_expecting(filled(r), (2 + wide) * OPERAND);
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
        /* The address, 1024 bytes from one group of 8 rows to the next, and the 128-byte swizzle,
         * as in the PTX ISA, "Matrix Descriptor Format". */
        INLINE ulong descriptor(uint address) {
            return (address & 0x3ffff) >> 4 | 1ul << 16 | 64ul << 32 | 1ul << 62;
        }

        INLINE void multiply_tiles(ring *r, float *sums, bool wide, uint a, uint b, uint keep) {
            UNROLL for (uint slice = 0; slice < 128; slice += 32) {
                if (wide)
                    wgmma256(sums, descriptor(a + slice), descriptor(b + slice), slice ? 1 : keep);
                else
                    wgmma128(sums, descriptor(a + slice), descriptor(b + slice), slice ? 1 : keep);
            }
        }

        /* Overwrites the sums with those of the next steps. */
        INLINE void multiply_steps(ring *r, const operands *in, float *sums, bool wide, uint first,
                                   uint steps) {
            uint last = 0;
            for (uint step = 0; step < steps; step++, advance(r)) {
                const uint stage = r->base + r->stage * STAGE;
                const uint a = stage + (uint)get_local_id(0) / 128 * (TILE_BYTES / 2);
                const uint b = stage + OPERAND;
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
    kg_begin(source, "packed_wgmma", 2 * 128 + (profile->emulated ? 0 : 32));
    kg_define(source, "EMULATED", profile->emulated);
    kg_define(source, "RESTART_STEPS", KG_RESTART_TERMS / 64);
    kg_epilogue(source, profile, spec, !split);
    kg_epilogue_from_local(source, spec, 32, 64);
    profile->wgmma->write(source, format.type);
    define_ring(source, split);
    define_multiply(source);
    kg_code(source, CL(
        KERNEL void packed_wgmma(PACKED_PARAMETERS) {
            local uchar stages[EMULATED ? 1 : STAGES * STAGE + 1024];
            local ulong signals[2 * STAGES];
            local float2 pieces[8][8 * PITCH];
            if (order == 0)
                return;
            const uint item = get_local_id(0), steps = (order + 63) / 64;
            ring r = {(LOCAL_ADDRESS(stages) + 1023) & ~1023u, LOCAL_ADDRESS(signals), 0, 0};
            if (item < 2 * STAGES)
                create_signal(r.signals + 8 * item, 1 + item % 2);
            barrier(CLK_LOCAL_MEM_FENCE);

            const uint own_first = first_tile + get_group_id(0), groups = get_num_groups(0);
            if (EMULATED || item < 256) {
                for (uint j = own_first; j < end_tile; j += groups) {
                    const operands in = {a + ITEM_AT(j), b + ITEM_AT(j), n, TILE(j)};
                    const epilogue e = EPILOGUE(j);
                    multiply_tile(&r, &in, &e, steps, (local float *)pieces[item / 32]);
                }
            } else if (item == 256) {
                for (uint j = own_first; j < end_tile; j += groups) {
                    const operands in = {a + ITEM_AT(j), b + ITEM_AT(j), n, TILE(j)};
                    for (uint k = 0; k < 64 * steps; k += 64, advance(&r))
                        load_step(&r, &in, k);
                }
            }
        }
    ));
}
