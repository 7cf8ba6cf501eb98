/* Sequences of Givens rotations, as LAPACK's lasr. */
#include "kernelgen/lapack/common.h"

/* Applies many sweeps of rotations in one pass, with each row in local memory. Rows `leaf` at a
 * time belong to one square block. The list starts with each block's range in it, and then has the
 * cosine, the sine and the two columns of each rotation. A pass that `opens` starts from the
 * identity. */
void kg_rotate(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_dense_begin(source, profile, "rotate_rows", KG_LARGEST_LEAF, spec);
    kg_code(source, CL(
        KERNEL void rotate_rows(uint order, uint leaf, uint opens, global const real4 *list,
                                global real *vectors, ulong offset, ulong leading) {
            local real rows[GROUP][GROUP];
            if (order == 0)
                return;
            const uint item = get_local_id(0), block = get_group_id(0);
            const uint begin = list[block].x, end = list[block].y;
            if (item >= leaf || block * leaf + item >= order || (begin == end && !opens))
                return;
            vectors += offset + block * leaf + item;
            UNROLL4 for (uint c = 0; c < leaf; c++)
                rows[c][item] = opens ? c == item : vectors[c * leading];
            UNROLL4 for (uint at = begin; at < end; at++) {
                const real4 rotation = list[at];
                const uint i = rotation.z, j = rotation.w;
                const real x = rows[i][item], y = rows[j][item];
                rows[i][item] = rotation.x * x + rotation.y * y;
                rows[j][item] = rotation.x * y - rotation.y * x;
            }
            for (uint c = 0; c < leaf; c++)
                vectors[c * leading] = rows[c][item];
        }
    ));
}
