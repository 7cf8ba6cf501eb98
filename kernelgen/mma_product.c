/* The product on a sub-group's matrix instructions, for any that a kg_mma describes. */
#include "kernelgen/epilogue.h"
#include "kernelgen/mma.h"
#include "kernelgen/pipeline.h"
#include "kernelgen/product.h"

/* A step stages 8 chunks of 16 bytes from each row. Split matrices alternate heads and tails. */
static void define_fetch(kg_source *source, kg_storage storage)
{
    kg_define(source, "DEPTH", storage == KG_HALF ? 64 : storage == KG_SPLIT ? 32 : 16);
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

static void define_staging(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            global const stored *a, *b;
            uint n, job;
        } operands;

        typedef struct {
            fragment left[PANEL / GROUP], right[PANEL / GROUP];
        } fetched;

        typedef struct {
            chunk left[PANEL], right[PANEL];
        } panels;

        INLINE uint swizzled(uint row, uint i) {
            return row * 8 + ((i ^ row) & 7);
        }

        /* An item stages rows that one lane will multiply, so that it can interleave them once for all. */
        INLINE uint staged_row(uint i) {
            const uint slot = (uint)get_local_id(0) / 8 + i / A_ROWS * (GROUP / 8), spacing = MMA_ROWS / A_ROWS;
            return slot / spacing * MMA_ROWS + slot % spacing + i % A_ROWS * spacing;
        }

        INLINE void fetch(fetched *next, const operands *in, uint term) {
            const uint n = in->n, k = min(term, n - DEPTH), across = get_local_id(0) % 8;
            UNROLL for (uint i = 0; i < PANEL / GROUP; i++) {
                next->left[i].whole = FETCH(in->a, job_row(in->job) + staged_row(i), k, across);
                next->right[i].whole = FETCH(in->b, job_col(in->job) + staged_row(i), k, across);
            }
        }

        INLINE void stage(local panels *to, fetched *next) {
            UNROLL for (uint i = 0; i < PANEL / GROUP; i++) {
                const uint at = swizzled(staged_row(i), get_local_id(0) % 8);
                if (i % A_ROWS == 0)
                    interleave(next->left + i);
                to->left[at] = next->left[i].whole;
                to->right[at] = next->right[i].whole;
            }
        }
    ));
}

/* Eight sub-groups each take 64 x 32 of a block. */
static void define_multiply(kg_source *source)
{
    kg_code(source, CL(
        typedef real sum;

        INLINE uint2 team_corner(void) {
            const uint team = get_local_id(0) / LANES;
            return (uint2)(team / 4 * 64, team % 4 * 32);
        }

        INLINE chunk own_chunk(local const chunk *panel, uint top, uint i, uint slice) {
            const uint own = get_local_id(0) % LANES;
            return panel[swizzled(top + OPERAND_ROW(own, i), OPERAND_PART(own) * SLICES + slice)];
        }

        INLINE void multiply_slices(sum *sums, local const panels *from, uint left_slice, uint right_slice) {
            local const chunk *left = from->left + team_corner().x * 8, *right = from->right + team_corner().y * 8;
            fragment b[ACROSS][B_ROWS];
            UNROLL for (uint j = 0; j < ACROSS * B_ROWS; j++)
                b[j / B_ROWS][j % B_ROWS].whole = own_chunk(right, j / B_ROWS * MMA_COLUMNS, j % B_ROWS, right_slice);
            UNROLL for (uint i = 0; i < DOWN; i++) {
                fragment a[A_ROWS];
                UNROLL for (uint r = 0; r < A_ROWS; r++)
                    a[r].whole = own_chunk(left, i * MMA_ROWS, r, left_slice);
                UNROLL for (uint j = 0; j < ACROSS; j++)
                    mma_fragments(sums + (i * ACROSS + j) * MMA_SUMS, a, b[j]);
            }
        }

        INLINE void multiply(sum *sums, local const panels *from, local uint *lane_space) {
            UNROLL for (uint slice = 0; slice < SLICES; slice += 1 + CROSS_TERMS) {
                if (CROSS_TERMS) {
                    multiply_slices(sums, from, slice + 1, slice);
                    multiply_slices(sums, from, slice, slice + 1);
                }
                multiply_slices(sums, from, slice, slice);
            }
        }
    ));
}

void kg_mma_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    const kg_mma *mma = kg_mma_for(profile, storage);
    const kg_pipeline pipeline = {profile->local_bytes >= 4 * KG_BLOCK * 128 ? 2 : 1,
                                  storage == KG_SPLIT ? KG_RESTART_TERMS : 0, true, true};
    kg_begin(source, "mma_product", 8 * mma->lanes);
    kg_define(source, "DOWN", 64 / mma->rows);
    kg_define(source, "ACROSS", 32 / mma->columns);
    kg_define(source, "SUMS", 64 * 32 / mma->lanes);
    kg_define(source, "PANEL", KG_BLOCK * 8);
    kg_epilogue(source, profile, storage);
    kg_epilogue_from_local(source, mma->lanes, 32);
    kg_mma_define(source, mma);
    define_fetch(source, storage);
    define_staging(source);
    define_multiply(source);
    kg_accumulate(source, &pipeline);
    kg_code(source, CL(
        KERNEL void mma_product(PRODUCT_PARAMETERS) {
            local union {
                panels buffers[BUFFERS];
                real pieces[8][16 * PITCH];
            } shared;
            if (order == 0)
                return;
            const uint number = first_job + get_group_id(0);
            const operands in = {a + MEMBER(number), b + MEMBER(number), n, JOB(number)};
            sum sums[SUMS];
            accumulate(sums, shared.buffers, &in, order, 0);

            const uint own = get_local_id(0) % LANES;
            local real *piece = shared.pieces[get_local_id(0) / LANES];
            const epilogue e = EPILOGUE(number);
            UNROLL for (uint top = 0; top < 64; top += 16) {
                UNROLL for (uint i = top / MMA_ROWS; i < (top + 16) / MMA_ROWS; i++)
                    UNROLL for (uint j = 0; j < ACROSS; j++)
                        UNROLL for (uint s = 0; s < MMA_SUMS; s++)
                            piece[(i * MMA_ROWS % 16 + SUM_ROW(own, s)) * PITCH + j * MMA_COLUMNS + SUM_COLUMN(own, s)] =
                                sums[(i * ACROSS + j) * MMA_SUMS + s];
                barrier(CLK_LOCAL_MEM_FENCE);
                finish_piece(&e, job_row(in.job) + team_corner().x + top, job_col(in.job) + team_corner().y, piece, own);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}
