#include "kernelgen/hadamard/nvidia.h"

#include "kernelgen/vendor/nvidia.h"

bool kg_pair_conversions(kg_source *source, const kg_profile *profile, kg_type type)
{
    if (!kg_nvidia_pair_conversions(source, profile, type))
        return false;
    kg_print(source, "#define widen1(bits) from_pair(bits).x\n"
                     "#define widen2(bits) from_pair(bits)\n"
                     "#define widen4(bits) (float4)(widen2(bits.lo), widen2(bits.hi))\n"
                     "#define widen8(bits) (float8)(widen4(bits.lo), widen4(bits.hi))\n"
                     "#define narrow1(x) to_pair(x, 0)\n"
                     "#define narrow2(x) to_pair(x.lo, x.hi)\n"
                     "#define narrow4(x) (uint2)(narrow2(x.lo), narrow2(x.hi))\n"
                     "#define narrow8(x) (uint4)(narrow4(x.lo), narrow4(x.hi))\n");
    return true;
}

void kg_define_prefetch(kg_source *source, const kg_profile *profile, unsigned ahead)
{
    if (!ahead || profile->nvidia_sm < 90 || profile->emulated) {
        kg_define_text(source, "PREFETCH_ROW", "(void)0");
        return;
    }
    kg_define(source, "AHEAD", ahead);
    kg_define_text(source, "PREFETCH_ROW", "prefetch_row(x, x_stride, order)");
    kg_code(source, CL(
        INLINE void prefetch_row(global const input *x, ulong stride, uint rows) {
            const uint row = (get_group_id(0) + AHEAD) * BLOCKS;
            const size_t start = (size_t)(x + row * stride), skipped = -start % 16;
            if (get_local_id(0) == 0 && row < rows)
                asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                             :: "l"(start + skipped),
                                 "r"((uint)(BLOCK * sizeof(input) - skipped) / 16 * 16));
        }
    ));
}

void kg_define_pair_shuffles(kg_source *source, const kg_profile *profile)
{
    if (profile->vendor != KG_NVIDIA || profile->emulated) {
        kg_define_text(source, "halves_of(low, high, which)",
                       "(((low) >> 16 * (which) & 0xffff) | (high) >> 16 * (which) << 16)");
        kg_define_text(source, "signed_ones(signs)", "(((signs) & 0x80008000) | ONES)");
        return;
    }
    kg_code(source, CL(
        INLINE uint halves_of(uint low, uint high, uint which) {
            uint pair;
            asm("prmt.b32 %0, %1, %2, %3;" : "=r"(pair) : "r"(low), "r"(high),
                "r"(which ? 0x7632 : 0x5410));
            return pair;
        }

        /* The assembler would take two instructions for the two constants. */
        INLINE uint signed_ones(uint signs) {
            uint pair;
            asm("lop3.b32 %0, %1, 0x80008000, %2, 0xea;" : "=r"(pair) : "r"(signs), "r"(ONES));
            return pair;
        }
    ));
}
