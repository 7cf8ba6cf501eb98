#include "kernelgen/core/prelude.h"

void kg_real(kg_source *source, kg_type type)
{
    kg_define_type(source, "real", type);
    kg_code(source, CL(
        INLINE real lane(real8 x, uint i) {
            const real4 four = i & 4 ? x.hi : x.lo;
            const real2 two = i & 2 ? four.hi : four.lo;
            return i & 1 ? two.hi : two.lo;
        }

        INLINE real sum8(real8 x) {
            const real4 four = x.lo + x.hi;
            return (four.x + four.y) + (four.z + four.w);
        }

        INLINE real8 lane_numbers(void) {
            return (real8)(0, 1, 2, 3, 4, 5, 6, 7);
        }

        INLINE real8 only_lane(uint i, real value) {
            return lane_numbers() == (real)i ? (real8)(value) : (real8)(0);
        }

        INLINE real8 column(const real8 *block, uint i) {
            return (real8)(lane(block[0], i), lane(block[1], i), lane(block[2], i),
                           lane(block[3], i),
                           lane(block[4], i), lane(block[5], i), lane(block[6], i),
                           lane(block[7], i));
        }

        INLINE real8 gather8(local const real *at, uint step) {
            return (real8)(at[0], at[step], at[2 * step], at[3 * step], at[4 * step], at[5 * step],
                           at[6 * step], at[7 * step]);
        }
    ));
}
