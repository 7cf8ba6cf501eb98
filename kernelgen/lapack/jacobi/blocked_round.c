/* One visit to two blocks of columns. A sweep over their couplings, in local memory, finds the
 * rotations that a sweep over the columns would. Their product Q is then applied in one pass. The
 * couplings are formed afresh at each visit, so their rounding never reaches the result. */
#include "kernelgen/lapack/jacobi/blocked.h"

static void write_tiles(kg_source *source)
{
    kg_code(source, CL(
        /* The padding spreads a tile's lines over the banks. */
        typedef union {
            real one[WIDTH][WIDTH + 4];
            real4 four[WIDTH][WIDTH / 4 + 1];
        } tile;

        /* The round-robin: in `count - 1` rounds, every two of an even count are a pair once. */
        INLINE uint2 pair_in_round(uint pair, uint round, uint count) {
            const uint turning = count - 1;
            return (uint2)((round + pair) % turning,
                           pair ? (round + turning - pair) % turning : turning);
        }

        INLINE uint column_of(uint2 blocks, uint i) {
            return (i < BLOCK ? blocks.x : blocks.y) * BLOCK + i % BLOCK;
        }

        /* Line i of the tile is a part of column i. */
        INLINE void stage(local tile *to, matrix from, uint2 blocks, uint top, uint rows,
                          uint columns) {
            for (uint i = get_local_id(0); i < WIDTH * WIDTH; i += GROUP) {
                const uint row = top + i % WIDTH, col = column_of(blocks, i / WIDTH);
                to->one[i / WIDTH][i % WIDTH] = row < rows && col < columns ? AT(from, row, col)
                                                                            : 0;
            }
        }

        INLINE void form_couplings(local tile *m, local tile *spare, matrix g, matrix v,
                                   uint2 blocks, uint rows, uint columns) {
            local tile *left = SYMMETRIC ? m : spare;
            real4 totals[SHARE];
            for (uint k = 0; k < SHARE; k++)
                totals[k] = 0;
            for (uint top = 0; top < rows; top += WIDTH) {
                stage(spare, g, blocks, top, rows, columns);
                if (SYMMETRIC)
                    stage(left, v, blocks, top, rows, columns);
                barrier(CLK_LOCAL_MEM_FENCE);
                for (uint k = 0; k < SHARE; k++) {
                    const uint i = (k * GROUP + get_local_id(0)) / BLOCK;
                    const uint j = get_local_id(0) % BLOCK;
                    real4 a = 0, b = 0, c = 0, d = 0;
                    UNROLL for (uint r = 0; r < WIDTH / 4; r++) {
                        const real4 x = left->four[i][r], y = left->four[i + BLOCK][r];
                        const real4 z = spare->four[j][r], w = spare->four[j + BLOCK][r];
                        a += x * z;
                        b += x * w;
                        c += y * z;
                        d += y * w;
                    }
                    totals[k] += (real4)(dot(a, (real4)(1)), dot(b, (real4)(1)), dot(c, (real4)(1)),
                                         dot(d, (real4)(1)));
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            for (uint k = 0; k < SHARE; k++) {
                const uint i = (k * GROUP + get_local_id(0)) / BLOCK, j = get_local_id(0) % BLOCK;
                m->one[i][j] = totals[k].x;
                m->one[i][j + BLOCK] = totals[k].y;
                m->one[i + BLOCK][j] = totals[k].z;
                m->one[i + BLOCK][j + BLOCK] = totals[k].w;
            }
        }

        INLINE void apply(matrix to, local const tile *q, local tile *spare, uint2 blocks,
                          uint rows, uint columns) {
            for (uint top = 0; top < rows; top += WIDTH) {
                stage(spare, to, blocks, top, rows, columns);
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                for (uint i = get_local_id(0); i < WIDTH * WIDTH / 4; i += GROUP) {
                    const uint row = i % WIDTH, first = i / WIDTH * 4;
                    real4 change = 0;
                    UNROLL for (uint k = 0; k < WIDTH; k++)
                        change += spare->one[k][row] * q->four[k][first / 4];
                    const real changes[] = {change.x, change.y, change.z, change.w};
                    UNROLL for (uint k = 0; k < 4; k++)
                        if (top + row < rows && column_of(blocks, first + k) < columns)
                            AT(to, top + row, column_of(blocks, first + k)) =
                                spare->one[first + k][row] + changes[k];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    ));
}

static void write_inner_sweep(kg_source *source)
{
    kg_code(source, CL(
        INLINE real4 corners(local const tile *of, uint2 rows, uint2 cols) {
            return (real4)(of->one[rows.x][cols.x], of->one[rows.x][cols.y],
                           of->one[rows.y][cols.x], of->one[rows.y][cols.y]);
        }

        INLINE void set_corners(local tile *of, uint2 rows, uint2 cols, real4 to) {
            of->one[rows.x][cols.x] = to.x, of->one[rows.x][cols.y] =
                to.y, of->one[rows.y][cols.x] = to.z, of->one[rows.y][cols.y] = to.w;
        }

        /* It keeps Q - I, whose small entries then add no rounding to the columns that they
         * change. */
        INLINE void inner_sweep(local tile *m, local tile *q, local rotation *turns, sweep *now) {
            for (uint round = 0; round < WIDTH - 1; round++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (get_local_id(0) < BLOCK) {
                    const uint2 pair = pair_in_round(get_local_id(0), round, WIDTH);
                    const real4 x = corners(m, pair, pair);
                    turns[get_local_id(0)] = rotation_for(x.x, x.w, (x.y + x.z) / 2, now);
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                for (uint i = get_local_id(0); i < BLOCK * BLOCK; i += GROUP) {
                    const uint2 rows = pair_in_round(i / BLOCK, round, WIDTH),
                                cols = pair_in_round(i % BLOCK, round, WIDTH);
                    const rotation left = turns[i / BLOCK], right = turns[i % BLOCK];
                    const real4 sines = right.s * (real4)(-1, 1, -1, 1);
                    real4 x = corners(m, rows, cols), y = corners(q, rows, cols);
                    x = right.c * x + sines * x.yxwz;
                    x = left.c * x + left.s * (real4)(-x.zw, x.xy);
                    const real versine = right.s * right.s / (1 + right.c);
                    y += sines * y.yxwz - versine * y;
                    if (i / BLOCK == i % BLOCK) {
                        x.xw = (real2)(right.alpha, right.beta);
                        y += (real4)(-versine, right.s, -right.s, -versine);
                    }
                    set_corners(m, rows, cols, x);
                    set_corners(q, rows, cols, y);
                }
            }
        }
    ));
}

void kg_blocked_round(kg_source *source, const kg_profile *profile, const void *spec)
{
    const unsigned group = profile->is_cpu ? KG_JACOBI_BLOCK : kg_group_size(profile, 256);
    kg_begin(source, "blocked_round", group);
    kg_define(source, "BLOCK", KG_JACOBI_BLOCK);
    kg_define(source, "WIDTH", 2 * KG_JACOBI_BLOCK);
    kg_define(source, "SHARE", KG_JACOBI_BLOCK * KG_JACOBI_BLOCK / group);
    kg_blocked_state(source, profile, spec);
    write_tiles(source);
    write_inner_sweep(source);
    kg_code(source, CL(
        KERNEL void blocked_round(uint order, uint rows, MATRIX_PARAMETERS(g), MATRIX_PARAMETERS(v),
                                  global state *states, uint pairs, uint sweep_number, uint round,
                                  real tolerance) {
            local tile m, q, spare;
            local rotation turns[BLOCK];
            if (order == 0)
                return;
            const uint index = get_group_id(0) / pairs, pair = get_group_id(0) % pairs;
            const uint item = get_local_id(0);
            const matrix g = MATRIX(g, index), v = MATRIX(v, index);
            global state *own = states + index;
            const real last_off = as_float(own->off[(sweep_number + 2) % 3]);
            if (round == 0 && pair == 0 && item == 0)
                own->off[(sweep_number + 1) % 3] = 0;
            if (isnan(own->measure) || (sweep_number > 0 && last_off <= tolerance))
                return;

            const uint2 blocks = pair_in_round(pair, round, 2 * pairs);
            form_couplings(&m, &spare, g, v, blocks, rows, order);
            for (uint i = item; i < WIDTH * WIDTH; i += GROUP)
                q.one[i / WIDTH][i % WIDTH] = 0;
            sweep now = sweep_after(last_off, own->measure, order);
            inner_sweep(&m, &q, turns, &now);
            if (item < BLOCK)
                atomic_max(&own->off[sweep_number % 3], as_uint((float)now.off));
            apply(g, &q, &spare, blocks, rows, order);
            if (WITH_V)
                apply(v, &q, &spare, blocks, order, order);
        }
    ));
}
