/* The product on a sub-group's matrix instructions, for any that a kg_mma describes. */
#include "kernelgen/epilogue.h"
#include "kernelgen/mma.h"
#include "kernelgen/product.h"

/* A step stages 8 chunks of 16 bytes from each row. Split matrices alternate heads and tails. */
static void define_fetch(kg_source *source, kg_storage storage)
{
    kg_define(source, "STEP_TERMS", storage == KG_HALF ? 64 : storage == KG_SPLIT ? 32 : 16);
    kg_define(source, "CROSS_TERMS", storage == KG_SPLIT);
    kg_define_text(source, "FETCH(matrix, row, k, i)",
                   storage == KG_DOUBLE
                   ? CL(
        *(global const chunk *)(matrix + (size_t)(row) * n + k + 2 * (i))
    )
                         : CL(
        matrix[chunk_index(n, row, k + ((i) >> SPLIT) * 8) + ((i) & SPLIT) * TILE_CHUNKS]
    ));
}

static void define_multiply(kg_source *source)
{
    kg_code(source, CL(
        INLINE uint swizzled(uint row, uint i) {
            return row * 8 + ((i ^ row) & 7);
        }

        /* An item stages rows that one lane will multiply, so that it can interleave them once for all. */
        INLINE uint staged_row(uint i) {
            const uint slot = (uint)get_local_id(0) / 8 + i / A_ROWS * (GROUP / 8), spacing = MMA_ROWS / A_ROWS;
            return slot / spacing * MMA_ROWS + slot % spacing + i % A_ROWS * spacing;
        }

        INLINE void fetch(fragment next[2][PANEL / GROUP], global const stored *a, global const stored *b,
                          uint n, uint job, uint k) {
            const uint across = get_local_id(0) % 8;
            UNROLL for (uint i = 0; i < PANEL / GROUP; i++) {
                next[0][i].whole = FETCH(a, job_row(job) + staged_row(i), k, across);
                next[1][i].whole = FETCH(b, job_col(job) + staged_row(i), k, across);
            }
        }

        INLINE void stage(local chunk *panels, fragment next[2][PANEL / GROUP]) {
            UNROLL for (uint i = 0; i < PANEL / GROUP; i++) {
                const uint at = swizzled(staged_row(i), get_local_id(0) % 8);
                if (i % A_ROWS == 0)
                    interleave(next[0] + i);
                panels[at] = next[0][i].whole;
                panels[PANEL + at] = next[1][i].whole;
            }
        }

        INLINE chunk own_chunk(local const chunk *panel, uint top, uint i, uint slice) {
            const uint own = get_local_id(0) % LANES;
            return panel[swizzled(top + OPERAND_ROW(own, i), OPERAND_PART(own) * SLICES + slice)];
        }

        INLINE void multiply(real sums[DOWN][ACROSS][MMA_SUMS], local const chunk *left, uint left_slice,
                             local const chunk *right, uint right_slice) {
            fragment b[ACROSS][B_ROWS];
            UNROLL for (uint j = 0; j < ACROSS * B_ROWS; j++)
                b[j / B_ROWS][j % B_ROWS].whole = own_chunk(right, j / B_ROWS * MMA_COLUMNS, j % B_ROWS, right_slice);
            UNROLL for (uint i = 0; i < DOWN; i++) {
                fragment a[A_ROWS];
                UNROLL for (uint r = 0; r < A_ROWS; r++)
                    a[r].whole = own_chunk(left, i * MMA_ROWS, r, left_slice);
                UNROLL for (uint j = 0; j < ACROSS; j++)
                    mma_fragments(sums[i][j], a, b[j]);
            }
        }
    ));
}

/* Eight sub-groups each take 64 x 32 of a block. The next step's operands wait in registers. */
void kg_mma_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    const kg_mma *mma = kg_mma_for(profile, storage);
    kg_begin(source, "mma_product", 8 * mma->lanes);
    kg_define(source, "DOWN", 64 / mma->rows);
    kg_define(source, "ACROSS", 32 / mma->columns);
    kg_define(source, "RESTART", KG_RESTART_TERMS);
    kg_define(source, "PANEL", KG_BLOCK * 8);
    kg_define(source, "BUFFERS", profile->local_bytes >= 4 * KG_BLOCK * 128 ? 2 : 1);
    kg_define_text(source, "EACH_SUM",
                   CL(
        UNROLL for (uint i = 0; i < DOWN; i++)
        UNROLL for (uint j = 0; j < ACROSS; j++)
        UNROLL for (uint s = 0; s < MMA_SUMS; s++)
    ));
    kg_epilogue(source, profile, storage);
    kg_epilogue_from_local(source, mma->lanes, 32);
    kg_mma_define(source, mma);
    define_fetch(source, storage);
    define_multiply(source);
    kg_code(source, CL(
        KERNEL void mma_product(PRODUCT_PARAMETERS) {
            local union {
                chunk panels[BUFFERS][2 * PANEL];
                real pieces[8][16 * PITCH];
            } shared;
            if (order == 0)
                return;
            const uint item = get_local_id(0), own = item % LANES, team = item / LANES;
            const uint job = jobs[first_job + get_group_id(0)], top = team / 4 * 64, side = team % 4 * 32;
            real sums[DOWN][ACROSS][MMA_SUMS], totals[DOWN][ACROSS][MMA_SUMS];
            EACH_SUM sums[i][j][s] = totals[i][j][s] = 0;

            fragment next[2][PANEL / GROUP];
            fetch(next, a, b, n, job, 0);
            for (uint k = 0; k < order; k += STEP_TERMS) {
                local chunk *panels = shared.panels[k / STEP_TERMS % BUFFERS];
                stage(panels, next);
                /* After the barrier, compilers would put these loads off until they are needed. */
                fetch(next, a, b, n, job, min(k + STEP_TERMS, n - STEP_TERMS));
                barrier(CLK_LOCAL_MEM_FENCE);
                local const chunk *left = panels + top * 8, *right = panels + PANEL + side * 8;
                UNROLL for (uint slice = 0; slice < SLICES; slice += 1 + CROSS_TERMS) {
                    if (CROSS_TERMS) {
                        multiply(sums, left, slice + 1, right, slice);
                        multiply(sums, left, slice, right, slice + 1);
                    }
                    multiply(sums, left, slice, right, slice);
                }
                if (CROSS_TERMS && (k + STEP_TERMS) % RESTART == 0) {
                    EACH_SUM {
                        totals[i][j][s] += sums[i][j][s];
                        sums[i][j][s] = 0;
                    }
                }
                if (BUFFERS == 1)
                    barrier(CLK_LOCAL_MEM_FENCE);
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            const epilogue e = EPILOGUE;
            UNROLL for (uint piece = 0; piece < 4; piece++) {
                EACH_SUM if (i * MMA_ROWS / 16 == piece)
                    shared.pieces[team][(i * MMA_ROWS % 16 + SUM_ROW(own, s)) * PITCH + j * MMA_COLUMNS + SUM_COLUMN(own, s)] =
                        CROSS_TERMS ? totals[i][j][s] + sums[i][j][s] : sums[i][j][s];
                barrier(CLK_LOCAL_MEM_FENCE);
                finish_piece(&e, job_row(job) + top + 16 * piece, job_col(job) + side, shared.pieces[team], own);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}
