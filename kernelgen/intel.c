#include "kernelgen/intel.h"

void kg_intel_require_lanes(kg_source *source)
{
    kg_print(source, "#undef KERNEL\n");
    kg_define_text(source, "KERNEL",
                   "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), "
                   "intel_reqd_sub_group_size(LANES)))");
}

void kg_intel_shuffles(kg_source *source)
{
    kg_code(source, CL(
        INLINE uint read_bits(uint bits, uint lane, LANE_PARAMETER) { return intel_sub_group_shuffle(bits, lane % LANES);
        }

        INLINE uint xor_bits(uint bits, uint mask, LANE_PARAMETER) { return intel_sub_group_shuffle_xor(bits, mask);
        }
    ));
}

void kg_intel_sum(kg_source *source)
{
    kg_code(source,
            CL(
        INLINE real sum_real(real x, LANE_PARAMETER) { return sub_group_reduce_add(x);
        }
    ));
}

void kg_ask_for_large_registers(kg_source *source, const kg_profile *profile)
{
    if (profile->has_large_registers && !profile->emulated)
        source->options = KG_BUILD_OPTIONS " -cl-intel-256-GRF-per-thread";
}
