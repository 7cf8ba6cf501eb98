#include "kernelgen/core/prelude.h"

#include "kernelgen/vendor/lanes.h"

void kg_type(kg_source *source, const char *name, bool f64)
{
    const char *type = f64 ? "double" : "float";
    if (f64)
        kg_print(source, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    kg_define_text(source, name, type);
    for (const char *width = "2348"; *width; width++)
        kg_print(source, "#define %s%c %s%c\n", name, *width, type, *width);
    kg_print(source, "#define to_%s8 convert_%s8\n", name, type);
}

void kg_real(kg_source *source, bool f64)
{
    kg_type(source, "real", f64);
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
            return (real8)(lane(block[0], i), lane(block[1], i), lane(block[2], i), lane(block[3], i),
                           lane(block[4], i), lane(block[5], i), lane(block[6], i), lane(block[7], i));
        }

        INLINE real8 gather8(local const real *at, uint step) {
            return (real8)(at[0], at[step], at[2 * step], at[3 * step], at[4 * step], at[5 * step],
                           at[6 * step], at[7 * step]);
        }
    ));
}

void kg_subnormals(kg_source *source, const kg_profile *profile, bool f64)
{
    const bool flushes = profile->flushes_subnormals && !f64;
    kg_define(source, "FLUSHES", flushes);
    kg_define_text(source, "IS_FLUSHED(x)",
                   flushes ? "((as_uint(x) << 1) - 1 < 0xffffffu)" : "false");
}

static void reduce_on_lanes(kg_source *source)
{
    kg_code(source, CL(
        INLINE real group_reduce(real value, bool largest, local real *scratch) {
            local uint *const lane_space = (local uint *)scratch;
            UNROLL_LANES for (uint mask = 1; mask < LANES; mask *= 2) {
                const real other = lane_xor(value, mask);
                value = largest ? fmax(value, other) : value + other;
            }
            if (get_local_id(0) % LANES == 0)
                scratch[get_local_id(0) / LANES] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            value = scratch[0];
            UNROLL for (uint i = 1; i < GROUP / LANES; i++)
                value = largest ? fmax(value, scratch[i]) : value + scratch[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            return value;
        }
    ));
}

static void reduce_in_local_memory(kg_source *source)
{
    kg_code(source, CL(
        INLINE real group_reduce(real value, bool largest, local real *scratch) {
            const uint item = get_local_id(0);
            scratch[item] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < 16) {
                UNROLL for (uint i = 16; i < GROUP; i += 16)
                    value = largest ? fmax(value, scratch[item + i]) : value + scratch[item + i];
                scratch[item] = value;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            value = scratch[0];
            UNROLL for (uint i = 1; i < 16; i++)
                value = largest ? fmax(value, scratch[i]) : value + scratch[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            return value;
        }
    ));
}

void kg_begin_reduction(kg_source *source, const kg_profile *profile, const char *name, bool f64)
{
    kg_begin(source, name, profile->is_cpu ? 16 : kg_group_size(profile, 256));
    kg_real(source, f64);
    if (profile->lanes && source->group_size >= profile->lanes) {
        kg_lanes(source, profile, f64);
        reduce_on_lanes(source);
    } else {
        reduce_in_local_memory(source);
    }
    kg_code(
        source,
        CL(
        INLINE real group_sum(real value, local real *scratch) { return group_reduce(value, false, scratch);
        }

        INLINE real group_max(real value, local real *scratch) { return group_reduce(value, true, scratch);
        }
    ));
}
