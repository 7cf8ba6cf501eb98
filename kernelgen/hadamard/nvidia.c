#include "kernelgen/hadamard/nvidia.h"

#include "kernelgen/vendor/nvidia.h"

bool kg_pair_conversions(kg_source *source, const kg_profile *profile, bool bf16)
{
    if (profile->nvidia_sm < 80 || profile->emulated)
        return false;
    if (bf16)
        kg_code(source, CL(
            INLINE float2 from_pair(uint bits) {
                return as_float2((uint2)(bits << 16, bits & 0xffff0000));
            }

            INLINE uint to_pair(float low, float high) {
                uint bits;
                asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
                return bits;
            }
        ));
    else
        kg_nvidia_half_conversions(source);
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
                             :: "l"(start + skipped), "r"((uint)(BLOCK * sizeof(input) - skipped) / 16 * 16));
        }
    ));
}

bool kg_has_tile_product(const kg_profile *profile)
{
    return profile->nvidia_sm >= 80 && profile->lanes == KG_UNIT_LANES;
}

static void emulate_product(kg_source *source, bool f16)
{
    kg_define_text(source, "operands(pair)",
                   f16 ? "unpack_input(pair)"
                       : "as_float2((uint2)(pair << 16, pair & 0xffff0000))");
    kg_code(source, CL(
        INLINE float4 product(uint4 a, uint2 b, float4 sums, LANE_PARAMETER) {
            const uint own = get_local_id(0) % LANES;
            const uint words[] = {a.x, a.y, a.z, a.w, b.x, b.y};
            float *entries = (float *)&sums;
            UNROLL_SHUFFLES for (uint step = 0; step < 32; step++) {
                const uint entry = step % 4, t = step / 4 % 4, word = step / 16;
                const uint left = lane_read_uint(words[2 * word + entry / 2], own / 4 * 4 + t);
                const uint right = lane_read_uint(words[4 + word], (own % 4 * 2 + entry % 2) * 4 + t);
                entries[entry] += dot(operands(left), operands(right));
            }
            return sums;
        }

        INLINE uint halves_of(uint low, uint high, uint which) {
            return (low >> 16 * which & 0xffff) | high >> 16 * which << 16;
        }

        INLINE uint signed_ones(uint signs) {
            return (signs & 0x80008000) | ONES;
        }
    ));
}

static void native_product(kg_source *source, bool f16)
{
    kg_define_text(source, "OPERAND_TYPES", f16 ? "\"f16.f16\"" : "\"bf16.bf16\"");
    kg_code(source, CL(
        INLINE float4 product(uint4 a, uint2 b, float4 sums, LANE_PARAMETER) {
            float p, q, r, s;
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." OPERAND_TYPES ".f32 "
                         "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
                         : "=f"(p), "=f"(q), "=f"(r), "=f"(s)
                         : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y),
                           "f"(sums.x), "f"(sums.y), "f"(sums.z), "f"(sums.w));
            return (float4)(p, q, r, s);
        }

        INLINE uint halves_of(uint low, uint high, uint which) {
            uint pair;
            asm("prmt.b32 %0, %1, %2, %3;" : "=r"(pair) : "r"(low), "r"(high), "r"(which ? 0x7632 : 0x5410));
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

void kg_define_tile_product(kg_source *source, const kg_profile *profile, bool f16)
{
    (profile->emulated ? emulate_product : native_product)(source, f16);
}
