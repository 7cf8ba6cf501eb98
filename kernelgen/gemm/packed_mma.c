/* The product on a sub-group's matrix instructions, for any that a kg_mma describes. */
#include "kernelgen/gemm/epilogue.h"
#include "kernelgen/gemm/packed_kernels.h"
#include "kernelgen/gemm/warp_tiles.h"

static const char *fetch_for(kg_format format)
{
    if (format.type != KG_F64)
        return "matrix[chunk_index(n, row, k + ((i) >> SPLIT) * 8) + ((i) & SPLIT) * TILE_CHUNKS]";
    return format.is_compact ? "odd_columns(matrix, n, row, k + 2 * (i))"
                             : "*(global const chunk *)(matrix + (size_t)(row) * n + k + 2 * (i))";
}

static void define_fetch(kg_source *source, kg_format format)
{
    kg_define_text(source, "FETCH(matrix, row, k, i)", fetch_for(format));
    if (format.type == KG_F64 && format.is_compact)
        kg_code(source, CL(
            /* Those of an even row are imaginary parts, and those of an odd row real parts. */
            INLINE chunk odd_columns(global const stored *matrix, uint n, uint row, uint k) {
                global const stored *at = matrix + (size_t)(row / 2) * 2 * n + 2 * k + 1 - row % 2;
                const union {
                    stored2 terms;
                    chunk whole;
                } pair = {(stored2)(at[0], at[2])};
                return pair.whole;
            }
        ));
    kg_code(source, CL(
        typedef struct {
            global const stored *a, *b;
            uint n, tile;
        } operands;

        INLINE void fetch(fetched *next, const operands *in, uint term) {
            const uint n = in->n, k = min(term, n - DEPTH);
            UNROLL for (uint i = 0; i < 4; i++) {
                const uint row = staged_row(own_place().x, i);
                next->left[i].whole = FETCH(in->a, tile_row(in->tile) + row, k, own_place().y);
                next->right[i].whole = FETCH(in->b, tile_col(in->tile) + row, k, own_place().y);
            }
        }
    ));
}

void kg_packed_mma(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_format format = ((const kg_packed_spec *)spec)->format;
    const bool split = format.storage == KG_SPLIT;
    const kg_mma *mma = profile->units[format.type];
    kg_begin(source, "packed_mma", kg_warp_tile_items(KG_BLOCK));
    kg_epilogue(source, profile, spec, false);
    kg_epilogue_from_local(source, spec, mma->lanes, kg_warp_tile_columns(mma, KG_BLOCK));
    kg_define_warp_tiles(source, profile, mma, KG_BLOCK, split);
    kg_stage_packed_rows(source);
    define_fetch(source, format);
    kg_accumulate_warp_tiles(source, profile, KG_BLOCK, split ? KG_RESTART_TERMS : 0);
    kg_code(source, CL(
        KERNEL void packed_mma(PACKED_PARAMETERS) {
            local union {
                panels buffers[BUFFERS];
                real pieces[GROUP / LANES][16 * PITCH];
            } shared;
            LANE_SPACE;
            if (order == 0)
                return;
            const uint number = first_tile + get_group_id(0);
            const operands in = {a + A_AT(number), b + B_AT(number), n, TILE(number)};
            sum sums[SUMS];
            accumulate(sums, shared.buffers, &in, order, lane_space);

            local real *piece = shared.pieces[get_local_id(0) / LANES];
            const epilogue e = EPILOGUE(number);
            UNROLL_LANES for (uint top = 0; top < WARP_ROWS; top += 16) {
                put_sums(piece, PITCH, sums, top);
                barrier(CLK_LOCAL_MEM_FENCE);
                finish_piece(&e, tile_row(in.tile) + warp_corner().x + top,
                             tile_col(in.tile) + warp_corner().y, piece, get_local_id(0) % LANES);
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}
