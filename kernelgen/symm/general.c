#include "kernelgen/symm/general.h"

#include "kernelgen/prelude.h"
#include "kernelgen/product.h"

static void define_staging(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            global const real *at;
            ulong leading;
            uint count;
            bool along_terms;
        } operand;

        INLINE uint2 quad_place(bool along_terms, uint i) {
            const uint quad = get_local_id(0) + i * GROUP;
            return along_terms ? (uint2)(quad / 2 % SIDE, quad / (2 * SIDE) * 8 + quad % 2 * 4)
                               : (uint2)(quad % (SIDE / 4) * 4, quad / (SIDE / 4));
        }

        INLINE void fetch(real4 *next, const operand *m, uint k, uint depth) {
            UNROLL for (uint i = 0; i < LOADS; i++) {
                const uint2 place = quad_place(m->along_terms, i) + (uint2)(0, k);
                global const real *at = m->at + (m->along_terms ? place.x * m->leading + place.y : place.y * m->leading + place.x);
                const uint left = place.x >= m->count || place.y >= depth ? 0 : m->along_terms ? depth - place.y : m->count - place.x;
                next[i] = (real4)(left > 0 ? at[0] : 0, left > 1 ? at[1] : 0, left > 2 ? at[2] : 0, left > 3 ? at[3] : 0);
            }
        }

        INLINE void stage(local real4 *panel, const real4 *next, bool along_terms) {
            UNROLL for (uint i = 0; i < LOADS; i++) {
                const uint2 place = quad_place(along_terms, i);
                local real *at = (local real *)panel + place.y * PITCH + place.x;
                const uint step = along_terms ? PITCH : 1;
                at[0] = next[i].x;
                at[step] = next[i].y;
                at[2 * step] = next[i].z;
                at[3 * step] = next[i].w;
            }
        }
    ));
}

void kg_tiled_general(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_general_spec *general = spec;
    const unsigned side = general->side;
    const unsigned quads = profile->is_cpu || side == 128 ? 2 : 1;
    const unsigned across = side / 4 / quads;
    const unsigned depth = side == 128 ? 8 : 16;
    kg_begin(source, "tiled_general", across * across);
    kg_real(source, general->f64);
    kg_define(source, "SIDE", side);
    kg_define(source, "QUADS", quads);
    kg_define(source, "ACROSS", across);
    kg_define(source, "DEPTH", depth);
    kg_define(source, "PITCH", side + 4);
    kg_define(source, "LOADS", side * depth / 4 / (across * across));
    kg_define(source, "RESTART", general->f64 ? 0 : KG_RESTART_TERMS);
    kg_define_text(
        source, "EACH_SUM",
        "UNROLL for (uint i = 0; i < 4 * QUADS; i++) UNROLL for (uint j = 0; j < QUADS; j++)");
    define_staging(source);
    kg_code(source, CL(
        KERNEL void tiled_general(uint rows, uint columns, uint depth, int triangle, real alpha, real beta,
                                  global const real *a, ulong a_offset, ulong a_down, ulong a_across, ulong a_stride,
                                  global const real *b, ulong b_offset, ulong b_down, ulong b_across, ulong b_stride,
                                  global real *c, ulong c_offset, ulong c_down, ulong c_across, ulong c_stride,
                                  ulong first_tile) {
            local real4 panels[2][DEPTH * PITCH / 4];
            if (rows == 0)
                return;
            const uint wide = (columns + SIDE - 1) / SIDE, high = (rows + SIDE - 1) / SIDE;
            const ulong tile = first_tile + get_group_id(0), member = tile / wide / high;
            const uint top = tile / wide % high * SIDE, left = tile % wide * SIDE;
            if (triangle > 0 ? left > top : triangle < 0 && left < top)
                return;
            const operand x = {a + a_offset + member * a_stride + top * a_down, a_across == 1 ? a_down : a_across, rows - top, a_across == 1};
            const operand y = {b + b_offset + member * b_stride + left * b_across, b_down == 1 ? b_across : b_down, columns - left, b_down == 1};
            const uint down = get_local_id(0) / ACROSS, across = get_local_id(0) % ACROSS;
            real4 sums[4 * QUADS][QUADS], totals[4 * QUADS][QUADS], next[2][LOADS];
            EACH_SUM sums[i][j] = totals[i][j] = 0;

            fetch(next[0], &x, 0, depth);
            fetch(next[1], &y, 0, depth);
            for (uint k = 0; k < depth; k += DEPTH) {
                stage(panels[0], next[0], x.along_terms);
                stage(panels[1], next[1], y.along_terms);
                fetch(next[0], &x, k + DEPTH, depth);
                fetch(next[1], &y, k + DEPTH, depth);
                barrier(CLK_LOCAL_MEM_FENCE);
                UNROLL for (uint term = 0; term < DEPTH; term++) {
                    local const real4 *u = panels[0] + term * (PITCH / 4) + down, *v = panels[1] + term * (PITCH / 4) + across;
                    EACH_SUM sums[i][j] += lane((real8)(u[0], u[(QUADS - 1) * ACROSS]), i) * v[j * ACROSS];
                }
                if (RESTART && ((k + DEPTH) & (RESTART - 1)) == 0) {
                    EACH_SUM {
                        totals[i][j] += sums[i][j];
                        sums[i][j] = 0;
                    }
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }

            EACH_SUM totals[i][j] += sums[i][j];
            c += c_offset + member * c_stride;
            EACH_SUM {
                const uint row = top + (i / 4 * ACROSS + down) * 4 + i % 4, col = left + (j * ACROSS + across) * 4;
                global real *at = c + row * c_down + col;
                for (uint e = 0; e < 4 && row < rows && col + e < columns; e++)
                    at[e] = alpha * lane(totals[i][j].xyzwxyzw, e) + (beta == 0 ? 0 : beta * at[e]);
            }
        }
    ));
}
