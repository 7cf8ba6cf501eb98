#include "kernelgen/lanes.h"

#include "kernelgen/nvidia.h"

static void emulate(kg_source *source)
{
    kg_define_text(source, "LANE_SPACE", "local uint lane_space[GROUP]");
    kg_code(source, CL(
        INLINE uint read_bits(uint bits, uint lane, LANE_PARAMETER) {
            const uint item = get_local_id(0);
            lane_space[item] = bits;
            barrier(CLK_LOCAL_MEM_FENCE);
            bits = lane_space[item / LANES * LANES + lane % LANES];
            barrier(CLK_LOCAL_MEM_FENCE);
            return bits;
        }

        INLINE uint xor_bits(uint bits, uint mask, LANE_PARAMETER) {
            return read_bits(bits, get_local_id(0) ^ mask, lane_space);
        }
    ));
}

static void define_shuffle(kg_source *source, const char *name, bool f64)
{
    kg_print(source, "#define lane_%s_uint(x, at) %s_bits(x, at, lane_space)\n", name, name);
    kg_print(source, "#define lane_%s(x, at) %s_real(x, at, lane_space)\n", name, name);
    kg_print(source, "INLINE real %s_real(real x, uint at, LANE_PARAMETER) {\n", name);
    if (f64)
        kg_print(source,
                 "    const uint low = lane_%s_uint(as_uint2(x).x, at);\n"
                 "    return as_double((uint2)(low, lane_%s_uint(as_uint2(x).y, at)));\n}\n",
                 name, name);
    else
        kg_print(source, "    return as_float(lane_%s_uint(as_uint(x), at));\n}\n", name);
}

void kg_lanes(kg_source *source, const kg_profile *profile, bool f64)
{
    kg_define(source, "LANES", profile->lanes);
    kg_define_text(source, "LANE_PARAMETER", "local uint *lane_space");
    if (profile->emulated) {
        emulate(source);
    } else {
        kg_define_text(source, "LANE_SPACE", "local uint *const lane_space = 0");
        kg_nvidia_shuffles(source);
    }
    define_shuffle(source, "read", f64);
    define_shuffle(source, "xor", f64);
}
