/* The product on a sub-group's matrix instructions, for any that a kg_mma describes. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed.h"
#include "kernelgen/gemm/warp_tiles.h"

static void define_staging(kg_source *source, kg_storage storage)
{
    kg_define_text(source, "FETCH(matrix, row, k, i)",
                   storage == KG_DOUBLE
                   ? CL(
        *(global const chunk *)(matrix + (size_t)(row) * n + k + 2 * (i))
    )
                         : CL(
        matrix[chunk_index(n, row, k + ((i) >> SPLIT) * 8) + ((i) & SPLIT) * TILE_CHUNKS]
    ));
    kg_code(source, CL(
        typedef struct {
            global const stored *a, *b;
            uint n, job;
        } operands;

        typedef struct {
            fragment left[4], right[4];
        } fetched;

        INLINE uint2 own_place(void) {
            return (uint2)(get_local_id(0) / 8, get_local_id(0) % 8);
        }

        INLINE void fetch(fetched *next, const operands *in, uint term) {
            const uint n = in->n, k = min(term, n - DEPTH);
            UNROLL for (uint i = 0; i < 4; i++) {
                const uint row = staged_row(own_place().x, i);
                next->left[i].whole = FETCH(in->a, job_row(in->job) + row, k, own_place().y);
                next->right[i].whole = FETCH(in->b, job_col(in->job) + row, k, own_place().y);
            }
        }

        INLINE void stage(local panels *to, fetched *next) {
            stage_panel(to->left, next->left, own_place(), true);
            stage_panel(to->right, next->right, own_place(), false);
        }
    ));
}

void kg_mma_product(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_storage storage = ((const kg_product_spec *)spec)->storage;
    const kg_mma *mma = kg_mma_for(profile, storage);
    kg_begin(source, "mma_product", kg_teams_items(KG_BLOCK));
    kg_epilogue(source, profile, storage);
    kg_epilogue_from_local(source, mma->lanes, kg_team_columns(mma, KG_BLOCK));
    kg_define_teams(source, profile, mma, KG_BLOCK, storage == KG_SPLIT);
    define_staging(source, storage);
    kg_accumulate_teams(source, profile, KG_BLOCK, storage == KG_SPLIT ? KG_RESTART_TERMS : 0);
    kg_code(source, CL(
        KERNEL void mma_product(PRODUCT_PARAMETERS) {
            local union {
                panels buffers[BUFFERS];
                real pieces[GROUP / LANES][16 * PITCH];
            } shared;
            LANE_SPACE;
            if (order == 0)
                return;
            const uint number = first_job + get_group_id(0);
            const operands in = {a + MEMBER(number), b + MEMBER(number), n, JOB(number)};
            sum sums[SUMS];
            accumulate(sums, shared.buffers, &in, order, lane_space);

            local real *piece = shared.pieces[get_local_id(0) / LANES];
            const epilogue e = EPILOGUE(number);
            UNROLL_LANES for (uint top = 0; top < TEAM_ROWS; top += 16) {
                put_sums(piece, PITCH, sums, top);
                barrier(CLK_LOCAL_MEM_FENCE);
                finish_piece(&e, job_row(in.job) + team_corner().x + top, job_col(in.job) + team_corner().y, piece, get_local_id(0) % LANES);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}
