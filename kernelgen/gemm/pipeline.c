#include "kernelgen/gemm/pipeline.h"

void kg_accumulate(kg_source *source, const kg_pipeline *pipeline)
{
    kg_define(source, "BUFFERS", pipeline->buffers);
    kg_define(source, "RESTART", pipeline->restart);
    kg_define(source, "STAGGERED", pipeline->staggered && pipeline->buffers == 2);
    kg_define(source, "PREFETCH", pipeline->prefetches);
    kg_define(source, "ONE_STEP", pipeline->one_step);
    kg_code(source, CL(
        INLINE void advance(local panels *buffers, fetched *next, const operands *in, uint k) {
            if (!PREFETCH)
                fetch(next, in, k);
            stage(buffers + k / DEPTH % BUFFERS, next);
            /* After a barrier, compilers would put these loads off until they are needed. */
            if (PREFETCH)
                fetch(next, in, k + DEPTH);
        }

        INLINE void accumulate(sum *totals, local panels *buffers, const operands *in, uint depth,
                               local uint *lane_space) {
            const bool ahead = STAGGERED && get_local_id(0) >= GROUP / 2;
            sum sums[SUMS];
            UNROLL for (uint i = 0; i < SUMS; i++)
                sums[i] = totals[i] = 0;
            fetched next;
            if (PREFETCH)
                fetch(&next, in, 0);
            if (ahead)
                advance(buffers, &next, in, 0);

            uint k = 0;
            do {
                if (!ahead)
                    advance(buffers, &next, in, k);
                barrier(CLK_LOCAL_MEM_FENCE);
                if (ahead)
                    advance(buffers, &next, in, k + DEPTH);
                multiply(sums, buffers + k / DEPTH % BUFFERS, lane_space);
                if (RESTART == DEPTH || (RESTART && ((k + DEPTH) & (RESTART - 1)) == 0)) {
                    UNROLL for (uint i = 0; i < SUMS; i++) {
                        totals[i] += sums[i];
                        sums[i] = 0;
                    }
                }
                if (BUFFERS == 1 && !ONE_STEP)
                    barrier(CLK_LOCAL_MEM_FENCE);
                k += DEPTH;
            } while (!ONE_STEP && k < depth);
            if (BUFFERS == 2)
                barrier(CLK_LOCAL_MEM_FENCE);
            UNROLL for (uint i = 0; i < SUMS; i++)
                totals[i] = RESTART ? totals[i] + sums[i] : sums[i];
        }
    ));
}
