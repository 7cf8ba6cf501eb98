/* The general product of 16-bit numbers on matrix units, which get them as they are stored. */
#include "kernelgen/gemm/strided_operands.h"
#include "kernelgen/gemm/warp_tiles.h"

/* An item fetches 8 terms of 4 adjacent rows, so that its loads are wide whichever way the matrix
 * lies. The panels then hold the tile's rows in another order, which finishing undoes. */
static void define_fetch(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            uint2 fours[8]; /* each lies along a line in memory */
            bool by_rows;
        } block;

        typedef struct {
            block x, y;
        } fetched;

        /* Neighbours take neighbouring places along the lines in memory. */
        INLINE uint2 own_place(bool by_rows) {
            const uint item = get_local_id(0);
            return by_rows ? (uint2)(item / 8, item % 8)
                           : (uint2)(item % (SIDE / 4), item / (SIDE / 4));
        }

        /* For a panel that is unaligned, or meets the diagonal or an awkward edge. */
        INLINE void fetch_entries(block *to, const operand *m, uint2 first, uint depth) {
            UNROLL for (uint i = 0; i < 8; i++) {
                uint four[4];
                UNROLL for (uint e = 0; e < 4; e++) {
                    const uint2 at =
                        first + (to->by_rows ? (uint2)(i / 2, i % 2 * 4 + e) : (uint2)(e, i));
                    four[e] = entry(m, at.x, at.y, depth);
                }
                to->fours[i] = (uint2)(four[0] | four[1] << 16, four[2] | four[3] << 16);
            }
        }

        INLINE void fetch_block(block *to, const operand *m, uint k, uint depth) {
            const bool mirrored = m->symmetric && k >= m->first + SIDE;
            const bool by_rows = to->by_rows = m->along_terms != mirrored;
            const uint2 first = own_place(by_rows) * (uint2)(4, 8) + (uint2)(0, k);
            if (((size_t)m->at / sizeof(element) | m->leading) % 4 ||
                (m->first + SIDE > m->count && m->count % 4) || k + DEPTH > depth ||
                (m->symmetric && !mirrored && k + DEPTH > m->first)) {
                fetch_entries(to, m, first, depth);
                return;
            }
            /* Rows past the edge repeat the last four, and their sums are dropped. */
            const uint row = min(m->first + first.x, m->count - 4);
            const ulong line = m->leading / 4;
            global const uint2 *at =
                (global const uint2 *)m->at + (by_rows ? row : first.y) * line +
                (by_rows ? first.y : row) / 4;
            const ulong odd = by_rows ? 1 : line, even = by_rows ? line : 2 * line;
            UNROLL for (uint i = 0; i < 8; i += 2, at += even) {
                to->fours[i] = at[0];
                to->fours[i + 1] = at[odd];
            }
        }

        INLINE void fetch(fetched *next, const operands *in, uint k) {
            if (k < in->depth || k == 0) {
                fetch_block(&next->x, &in->x, k, in->depth);
                fetch_block(&next->y, &in->y, k, in->depth);
            }
        }
    ));
}

static void define_stage(kg_source *source)
{
    kg_code(source, CL(
        /* Entry i of each. */
        INLINE uint pair_of(uint2 low, uint2 high, uint i) {
            const uint2 both = i < 2 ? (uint2)(low.x, high.x) : (uint2)(low.y, high.y);
            return i % 2 ? both.x >> 16 | (both.y & 0xffff0000) : (both.x & 0xffff) | both.y << 16;
        }

        INLINE void stage_block(local chunk *panel, const block *from, bool is_left) {
            fragment rows[4];
            if (from->by_rows) {
                UNROLL for (uint i = 0; i < 4; i++)
                    rows[i].whole = (chunk)(from->fours[2 * i], from->fours[2 * i + 1]);
                stage_panel(panel, rows, own_place(true), is_left);
            } else {
                UNROLL for (uint w = 0; w < 16; w++)
                    rows[w / 4].words[w % 4] =
                        pair_of(from->fours[w % 4 * 2], from->fours[w % 4 * 2 + 1], w / 4);
                stage_panel(panel, rows, own_place(false), is_left);
            }
        }

        INLINE void stage(local panels *to, fetched *next) {
            stage_block(to->left, &next->x, true);
            stage_block(to->right, &next->y, false);
        }
    ));
}

/* Each round takes 16 rows of every warp through local memory, so that C is written along lines. */
static void define_finish(kg_source *source)
{
    kg_define_text(source, "PITCH", "(SIDE + 4)");
    kg_define_text(source, "LINES", "(SIDE / WARP_ROWS * 16)");
    kg_code(source, CL(
        INLINE uint tile_row(uint staged) {
            const uint slot = staged / SPACING / INTERLEAVED * SPACING + staged % SPACING;
            return slot % (SIDE / 4) * 4 + slot / (SIDE / 4) * INTERLEAVED +
                   staged / SPACING % INTERLEAVED;
        }

        INLINE void finish_four(const operands *in, uint row, uint slot, local const real *line) {
            union {
                ushort4 whole;
                element parts[4];
            } four;
            global ushort4 *at = (global ushort4 *)result_at(in, row, 4 * slot);
            const bool whole = in->c_across == 1 && (size_t)at % 8 == 0 &&
                               is_inside(in, row, 4 * slot + 3);
            if (whole) {
                four.whole = in->beta != 0 ? *at : (ushort4)(0);
                UNROLL for (uint i = 0; i < 4; i++)
                    four.parts[i] = blend(in, line[staged_row(slot, i)], four.parts[i]);
                *at = four.whole;
            } else {
                for (uint i = 0; i < 4; i++)
                    if (is_inside(in, row, 4 * slot + i))
                        *result_at(in, row, 4 * slot + i) =
                            blend(in, line[staged_row(slot, i)], old_result(in, row, 4 * slot + i));
            }
        }

        INLINE void finish(const operands *in, const sum *sums, local real *lines) {
            const uint2 place = own_place(false);
            UNROLL_LANES for (uint top = 0; top < WARP_ROWS; top += 16) {
                put_sums(lines + warp_corner().x / WARP_ROWS * 16 * PITCH + warp_corner().y, PITCH,
                         sums, top);
                barrier(CLK_LOCAL_MEM_FENCE);
                for (uint i = 0; i < LINES; i += 8) {
                    const uint line = i + place.y;
                    finish_four(in, tile_row(line / 16 * WARP_ROWS + top + line % 16), place.x,
                                lines + line * PITCH);
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}

void kg_strided_mma(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_strided_spec *general = spec;
    const unsigned side = general->tile.rows;
    kg_begin_strided(source, general, "strided_mma", kg_warp_tile_items(side));
    kg_define_warp_tiles(source, profile, kg_strided_instruction(profile, general->type), side,
                         false);
    define_fetch(source);
    define_stage(source);
    kg_accumulate_warp_tiles(source, profile, side, 0);
    define_finish(source);
    kg_code(source, CL(
        KERNEL void strided_mma(STRIDED_PARAMETERS) {
            local union {
                panels buffers[BUFFERS];
                real lines[LINES * PITCH];
            } shared;
            LANE_SPACE;
            if (rows == 0)
                return;
            const uint3 place = locate(first_tile + get_group_id(0), rows, columns, 0);
            const operands in = OPERANDS;
            sum sums[SUMS];
            accumulate(sums, shared.buffers, &in, depth, lane_space);
            finish(&in, sums, shared.lines);
        }
    ));
}
