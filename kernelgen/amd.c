#include "kernelgen/amd.h"

/* DPP moves between near lanes cost no more than arithmetic. Their controls are in the ISA guides,
 * under "DPP_CTRL Enumeration". */
void kg_amd_shuffles(kg_source *source)
{
    kg_define_text(source, "DPP(bits, control)",
                   "__builtin_amdgcn_update_dpp(0, (int)(bits), control, 15, 15, true)");
    kg_define_text(source, "QUAD_PERM(a, b, c, d)", "(a | b << 2 | c << 4 | d << 6)");
    kg_define_text(source, "ROW_ROTATE(lanes)", "(0x120 + lanes)");
    kg_code(source, CL(
        INLINE uint read_bits(uint bits, uint lane, LANE_PARAMETER) {
            return __builtin_amdgcn_ds_bpermute(lane % LANES * 4, bits);
        }

        INLINE uint xor_bits(uint bits, uint mask, LANE_PARAMETER) {
            if (__builtin_constant_p(mask) && mask == 1)
                return DPP(bits, QUAD_PERM(1, 0, 3, 2));
            if (__builtin_constant_p(mask) && mask == 2)
                return DPP(bits, QUAD_PERM(2, 3, 0, 1));
            if (__builtin_constant_p(mask) && mask == 8)
                return DPP(bits, ROW_ROTATE(8));
            return read_bits(bits, __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)) ^ mask, lane_space);
        }
    ));
}
