/* The thin product on matrix units, which leaves it bound by memory alone. Each vector is split
 * into two halves on the way, so that only the matrix is rounded. */
#include "kernelgen/mma.h"
#include "kernelgen/prelude.h"
#include "kernelgen/thin.h"

/* The sub-groups take turns along the rows, and read their operands straight from memory. */
void kg_mma_thin(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_mma *mma = kg_mma_for(profile, KG_HALF);
    const unsigned vectors = ((const kg_mma_thin_spec *)spec)->vectors;
    const unsigned teams = vectors <= 8 ? 16 : 8;
    kg_begin(source, "mma_thin", teams * mma->lanes);
    kg_define(source, "TEAMS", teams);
    kg_define(source, "LANES", mma->lanes);
    kg_define(source, "ROWS", KG_MMA_THIN_ROWS);
    kg_define(source, "DOWN", KG_MMA_THIN_ROWS / mma->rows);
    kg_define(source, "ACROSS", (vectors + mma->columns - 1) / mma->columns);
    kg_real(source, false);
    kg_storage_access(source, profile, KG_HALF);
    kg_mma_define(source, mma);
    kg_code(source, CL(
        INLINE void multiply(real sums[ACROSS][DOWN][MMA_SUMS], global const stored *matrix, uint n, uint top,
                             uint k, global const real *in, uint count, real in_scale) {
            const uint own = get_local_id(0) % LANES;
            fragment a[SLICES][DOWN][A_ROWS];
            UNROLL for (uint slice = 0; slice < SLICES; slice++)
                UNROLL for (uint i = 0; i < DOWN * A_ROWS; i++)
                    a[slice][i / A_ROWS][i % A_ROWS].whole = matrix[chunk_index(
                        n, top + i / A_ROWS * MMA_ROWS + OPERAND_ROW(own, i % A_ROWS), k + 64 / SLICES * slice + 8 * OPERAND_PART(own))];
            UNROLL for (uint i = 0; i < SLICES * DOWN; i++)
                interleave(a[i / DOWN][i % DOWN]);
            UNROLL for (uint slice = 0; slice < SLICES; slice++)
                UNROLL for (uint j = 0; j < ACROSS; j++) {
                    fragment head[B_ROWS], tail[B_ROWS];
                    UNROLL for (uint r = 0; r < B_ROWS; r++) {
                        const uint v = min(j * MMA_COLUMNS + OPERAND_ROW(own, r), count - 1);
                        const real8 x = in_scale * *(global const real8 *)(in + v * n + k + 64 / SLICES * slice + 8 * OPERAND_PART(own));
                        head[r].whole = to_halves(x);
                        tail[r].whole = to_halves(x - from_halves(head[r].whole));
                    }
                    UNROLL for (uint i = 0; i < DOWN; i++) {
                        mma_fragments(sums[j][i], a[slice][i], tail);
                        mma_fragments(sums[j][i], a[slice][i], head);
                    }
                }
        }
    ));
    kg_code(source, CL(
        KERNEL void mma_thin(uint order, uint n, global const stored *matrix, uint count, global const real *in,
                             uint in_first, global real *out, uint out_first, real scale, real shift, real in_scale) {
            local real partial[TEAMS][MMA_COLUMNS][ROWS + 4];
            if (order == 0)
                return;
            const uint item = get_local_id(0), own = item % LANES, team = item / LANES;
            const uint top = get_group_id(0) % (n / ROWS) * ROWS, first = get_group_id(0) / (n / ROWS) * ACROSS * MMA_COLUMNS;
            in += (size_t)(in_first + first) * n;
            out += (size_t)(out_first + first) * n;

            real sums[ACROSS][DOWN][MMA_SUMS] = {0};
            for (uint k = 64 * team; k < order; k += 64 * TEAMS)
                multiply(sums, matrix, n, top, k, in, count - first, in_scale);

            UNROLL for (uint j = 0; j < ACROSS; j++) {
                UNROLL for (uint i = 0; i < DOWN; i++)
                    UNROLL for (uint s = 0; s < MMA_SUMS; s++)
                        partial[team][SUM_COLUMN(own, s)][i * MMA_ROWS + SUM_ROW(own, s)] = sums[j][i][s];
                barrier(CLK_LOCAL_MEM_FENCE);
                for (uint i = item; i < MMA_COLUMNS * ROWS; i += GROUP) {
                    real sum = 0;
                    UNROLL for (uint t = 0; t < TEAMS; t++)
                        sum += partial[t][i / ROWS][i % ROWS];
                    const uint v = j * MMA_COLUMNS + i / ROWS, at = v * n + top + i % ROWS;
                    if (first + v < count)
                        out[at] = shift == 0 ? scale * sum : scale * sum + shift * in[at];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}
