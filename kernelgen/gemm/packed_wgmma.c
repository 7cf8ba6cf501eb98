/* The product on Hopper. One item copies tiles into a ring in local memory, running ahead from one
 * job into the next, while two warpgroups each multiply 64 rows. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed.h"
#include "kernelgen/vendor/nvidia.h"

static void define_ring(kg_source *source, bool split)
{
    kg_define(source, "TILE", KG_BLOCK * 128);
    kg_define(source, "STAGES", split ? 3 : 4);
    kg_define_text(source, "OPERAND", "(TILE << SPLIT)");
    kg_define_text(source, "STAGE", split ? "(4 * TILE)" : "(3 * TILE)");
    kg_code(source, CL(
        typedef struct {
            uint base, signals;
            uint stage, parity;
        } ring;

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

        INLINE void load_job(ring *r, global const stored *a, global const stored *b, uint n, uint steps, uint job) {
            const uint wide = job & 1;
            for (uint k = 0; k < 64 * steps; k += 64, advance(r)) {
                const uint to = r->base + r->stage * STAGE;
                await(emptied(r), r->parity ^ 1);
                arrive_expecting(filled(r), (2 + wide) * OPERAND);
                copy_async(to, a + chunk_index(n, job_row(job), k), OPERAND, filled(r));
                copy_async(to + OPERAND, b + chunk_index(n, job_col(job), k), OPERAND, filled(r));
                if (wide)
                    copy_async(to + 2 * OPERAND, b + chunk_index(n, job_col(job) + 128, k), OPERAND, filled(r));
            }
        }
    ));
}

static void define_multiply(kg_source *source)
{
    kg_code(source, CL(
        INLINE void multiply_tiles(float *sums, bool wide, uint a, uint b, uint keep) {
            UNROLL for (uint slice = 0; slice < 128; slice += 32) {
                if (wide)
                    wgmma256(sums, a + slice, b + slice, slice ? 1 : keep);
                else
                    wgmma128(sums, a + slice, b + slice, slice ? 1 : keep);
            }
        }

        /* Overwrites the sums with those of the next steps. */
        INLINE void multiply_steps(ring *r, float *sums, bool wide, uint steps) {
            uint last = 0;
            for (uint step = 0; step < steps; step++, advance(r)) {
                const uint stage = r->base + r->stage * STAGE;
                const uint a = stage + (uint)get_local_id(0) / 128 * (TILE / 2), b = stage + OPERAND;
                await(filled(r), r->parity);
                wgmma_begin();
                if (SPLIT) {
                    multiply_tiles(sums, wide, a + TILE, b, step);
                    multiply_tiles(sums, wide, a, b + TILE, 1);
                }
                multiply_tiles(sums, wide, a, b, SPLIT ? 1 : step);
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

        INLINE void finish_job(const epilogue *e, uint job, const float *sums, uint columns, local float *piece) {
            const uint own = get_local_id(0) % 32, top = job_row(job) + get_local_id(0) / 32 * 16;
            local float2 *pairs = (local float2 *)(piece + own / 4 * PITCH) + own % 4;
            UNROLL for (uint left = 0; left < columns; left += PIECE_COLUMNS) {
                UNROLL for (uint j = 0; j < PIECE_COLUMNS / 8; j++) {
                    const float *four = sums + left / 2 + 4 * j;
                    pairs[4 * j] = (float2)(four[0], four[1]);
                    pairs[4 * j + 4 * PITCH] = (float2)(four[2], four[3]);
                }
                sync_warp();
                finish_piece(e, top, job_col(job) + left, piece, own);
                sync_warp();
            }
        }

        INLINE void multiply_job(ring *r, const epilogue *e, uint steps, uint job, local float *piece) {
            if (SPLIT) {
                float sums[64] = {0}, totals[64] = {0};
                for (uint step = 0; step < steps; step += RESTART_STEPS) {
                    multiply_steps(r, sums, false, min(steps - step, (uint)RESTART_STEPS));
                    UNROLL for (uint i = 0; i < 64; i++)
                        totals[i] += sums[i];
                }
                finish_job(e, job, totals, 128, piece);
            } else if (job & 1) {
                float sums[128] = {0};
                multiply_steps(r, sums, true, steps);
                finish_job(e, job, sums, 256, piece);
            } else {
                float sums[64] = {0};
                multiply_steps(r, sums, false, steps);
                finish_job(e, job, sums, 128, piece);
            }
        }
    ));
}

void kg_wgmma_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    kg_begin(source, "wgmma_product", 2 * 128 + 32);
    kg_define(source, "RESTART_STEPS", KG_RESTART_TERMS / 64);
    kg_epilogue(source, profile, storage);
    kg_epilogue_from_local(source, 32, 64);
    kg_nvidia_async_copies(source);
    kg_nvidia_wgmma(source);
    define_ring(source, storage == KG_SPLIT);
    define_multiply(source);
    kg_code(source, CL(
        KERNEL void wgmma_product(PRODUCT_PARAMETERS) {
            local uchar tiles[STAGES * STAGE + 1024];
            local ulong signals[2 * STAGES];
            local float2 pieces[8][8 * PITCH];
            if (order == 0)
                return;
            const uint item = get_local_id(0), steps = (order + 63) / 64;
            ring r = {((uint)(size_t)tiles + 1023) & ~1023u, (uint)(size_t)signals, 0, 0};
            if (item < 2 * STAGES)
                create_signal(r.signals + 8 * item, 1 + item % 2);
            barrier(CLK_LOCAL_MEM_FENCE);

            const uint own_first = first_job + get_group_id(0), groups = get_num_groups(0);
            if (item < 256) {
                for (uint j = own_first; j < end_job; j += groups) {
                    const epilogue e = EPILOGUE(j);
                    multiply_job(&r, &e, steps, JOB(j), (local float *)pieces[item / 32]);
                }
            } else if (item == 256) {
                for (uint j = own_first; j < end_job; j += groups)
                    load_job(&r, a + MEMBER(j), b + MEMBER(j), n, steps, JOB(j));
            }
        }
    ));
}
