#include "kernelgen/convert.h"

#include "kernelgen/prelude.h"
#include "kernelgen/view.h"

/* Each item owns a block of 8 x 8 in the lower triangle, and its mirror image. That keeps the
 * result exactly symmetric, and lets it overwrite the view. */
static void begin(kg_source *source, const kg_profile *profile, const kg_convert_spec *spec,
                  const char *name)
{
    kg_begin(source, name, 64);
    kg_real(source, spec->real_f64);
    kg_storage_access(source, profile, spec->storage);
    kg_view_access(source, spec->view_f64);
    kg_code(source, CL(
        INLINE uint own_row(uint n) {
            return (uint)get_group_id(0) / (n / 64) * 64 + (uint)get_local_id(0) / 8 * 8;
        }

        INLINE uint own_col(uint n) {
            return (uint)get_group_id(0) % (n / 64) * 64 + (uint)get_local_id(0) % 8 * 8;
        }

        INLINE void add_low_rank(real8 *block, uint n, uint row, uint col, uint rank,
                                 global const real8 *u, global const real8 *v) {
            for (uint r = 0; r < rank; r++) {
                const real8 left = u[(r * n + row) / 8], right = v[(r * n + col) / 8];
                UNROLL for (uint i = 0; i < 8; i++)
                    block[i] += lane(left, i) * right;
            }
        }
    ));
}

void kg_pack(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, spec, "pack");
    kg_code(source, CL(
        KERNEL void pack(uint order, uint n, VIEW_PARAMETERS, uint rank, global const real8 *u,
                         global const real8 *v, real weight, global stored *out) {
            if (order == 0)
                return;
            const uint row = own_row(n), col = own_col(n);
            if (col > row)
                return;
            const view a = VIEW;
            real8 block[8];
            view_block(&a, row, col, block);
            add_low_rank(block, n, row, col, rank, u, v);
            UNROLL for (uint i = 0; i < 8; i++)
                store8(out, n, row + i, col, weight * (row == col ? symmetric_row(block, i) : block[i]));
            if (row != col) {
                UNROLL for (uint i = 0; i < 8; i++)
                    store8(out, n, col + i, row, weight * column(block, i));
            }
        }
    ));
}

void kg_unpack(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, spec, "unpack");
    kg_code(source, CL(
        INLINE void put8(global element *out, ulong leading, uint order, uint row, uint col, real8 x) {
            global element *at = out + row * leading + col;
            if (row >= order)
                return;
            if (col + 8 <= order && rows_are_aligned(at, 0)) {
                ((global element4 *)at)[0] = to_element8(x).lo;
                ((global element4 *)at)[1] = to_element8(x).hi;
            } else {
                for (uint i = 0; i < min(8u, order - col); i++)
                    at[i] = lane(x, i);
            }
        }

        KERNEL void unpack(uint order, uint n, VIEW_PARAMETERS, uint rank, global const real8 *u,
                           global const real8 *v, real view_weight, global const stored *matrix,
                           real weight, real shift, real unscale, real reunscale, real floor,
                           global element *out, ulong offset, ulong leading) {
            if (order == 0)
                return;
            const uint row = own_row(n), col = own_col(n);
            if (col > row || row >= order)
                return;
            const view a = VIEW;
            real8 block[8];
            view_block(&a, row, col, block);
            UNROLL for (uint i = 0; i < 8; i++)
                block[i] = view_weight == 0 ? (real8)(0) : view_weight * block[i];
            if (weight != 0) {
                UNROLL for (uint i = 0; i < 8; i++)
                    block[i] += weight * load8(matrix, n, row + i, col) + only_lane(i, row == col ? shift : 0);
            }
            add_low_rank(block, n, row, col, rank, u, v);
            UNROLL for (uint i = 0; i < 8; i++)
                block[i] = block[i] * unscale * reunscale;
            UNROLL for (uint i = 0; i < 8; i++)
                put8(out + offset, leading, order, row + i, col,
                     row == col ? symmetric_row(block, i) + only_lane(i, floor) : block[i]);
            if (row != col) {
                UNROLL for (uint i = 0; i < 8; i++)
                    put8(out + offset, leading, order, col + i, row, column(block, i));
            }
        }
    ));
}
