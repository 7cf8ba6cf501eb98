#include "kernelgen/gemm/entrywise.h"

#include "kernelgen/gemm/reduction.h"

static void begin(kg_source *source, const kg_profile *profile, const char *name,
                  const kg_entrywise_spec *spec)
{
    kg_begin_reduction(source, profile, name, kg_sum_type(spec->from));
    kg_define(source, "ENTRIES", KG_ITEM_ENTRIES);
    kg_print(source, "#define EXPONENT_OF_ZERO (%d)\n", KG_EXPONENT_OF_ZERO);
    kg_code(source, CL(
        /* The line of an item's entries, and the place of the first. The others are 2^width apart. */
        INLINE uint2 first_entry(uint tile, uint length, uint width) {
            const uint item = get_local_id(0), across = ((length - 1) / ENTRIES >> width) + 1;
            return (uint2)(tile / across * (GROUP >> width) + (item >> width),
                           (tile % across * ENTRIES << width) + (item & ((1u << width) - 1)));
        }

        INLINE bool is_in_band(uint line, uint place, int lowest, int highest) {
            const int beyond = (int)place - (int)line;
            return beyond >= lowest && beyond <= highest;
        }

        INLINE real2 merged(real2 x, real2 y) {
            const real exponent = fmax(x.x, y.x);
            return (real2)(exponent, ldexp(x.y, 2 * (int)(x.x - exponent)) +
                                     ldexp(y.y, 2 * (int)(y.x - exponent)));
        }

        INLINE real2 group_norm(real2 own, local real *scratch) {
            const real exponent = group_max(own.x, scratch);
            return (real2)(exponent, group_sum(merged(own, (real2)(exponent, 0)).y, scratch));
        }

        /* Two factors, because one may not be able to hold the power. */
        INLINE real2 power_of_two(int exponent) {
            const int held = abs(exponent) == -EXPONENT_OF_ZERO ? 0 : exponent;
            return (real2)(ldexp((real)1, held / 2), ldexp((real)1, held - held / 2));
        }
    ));
}

void kg_partial_norms(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_type type = ((const kg_entrywise_spec *)spec)->from;
    begin(source, profile, "partial_norms", spec);
    kg_define_element(source, type);
    kg_subnormals(source, profile, type);
    kg_code(source, CL(
        INLINE real2 norm_of(const real *x) {
            real largest = 0, squares = 0;
            UNROLL for (uint i = 0; i < ENTRIES; i++)
                largest = fmax(largest, IS_FLUSHED(x[i]) ? FLT_MIN : fabs(x[i]));
            const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : EXPONENT_OF_ZERO;
            const real2 by = power_of_two(-exponent);
            UNROLL for (uint i = 0; i < ENTRIES; i++)
                squares += x[i] * by.x * by.y * (x[i] * by.x * by.y);
            return (real2)(exponent, squares);
        }

        /* A band that is not the whole matrix is a symmetric one's triangle. */
        KERNEL void partial_norms(uint order, uint length, uint width, uint tiles, int lowest,
                                  int highest, real shift, global const element *from, ulong offset,
                                  ulong leading, ulong stride, uint groups, global real2 *out) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            from += offset + get_group_id(0) / groups * stride;
            const bool is_triangle = lowest == 0 || highest == 0;
            real2 norm = (real2)(EXPONENT_OF_ZERO, 0);
            for (uint tile = get_group_id(0) % groups; tile < tiles; tile += groups) {
                const uint2 first = first_entry(tile, length, width);
                real x[ENTRIES];
                UNROLL for (uint i = 0; i < ENTRIES; i++) {
                    const uint line = first.x, place = first.y + (i << width);
                    const bool counts =
                        line < order && place < length && is_in_band(line, place, lowest, highest);
                    const real entry = counts ? widen(from[line * leading + place]) : 0;
                    x[i] = place == line ? (counts && shift != 0 ? entry - shift : entry)
                           : is_triangle ? M_SQRT2_F * entry : entry;
                }
                norm = merged(norm, norm_of(x));
            }
            norm = group_norm(norm, scratch);
            if (get_local_id(0) == 0)
                out[get_group_id(0)] = norm;
        }
    ));
}

void kg_total_norms(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, "total_norms", spec);
    kg_code(source, CL(
        KERNEL void total_norms(uint order, global const real2 *parts, global real2 *out,
                                global int *statuses, ulong offset, ulong stride, int not_finite) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const size_t number = get_group_id(0);
            real2 norm = (real2)(EXPONENT_OF_ZERO, 0);
            for (uint i = get_local_id(0); i < order; i += GROUP)
                norm = merged(norm, parts[number * order + i]);
            norm = group_norm(norm, scratch);
            if (get_local_id(0) == 0)
                out[number] = norm;
            if (get_local_id(0) == 0 && statuses)
                statuses[offset + number * stride] = isfinite(norm.y) ? 0 : not_finite;
        }
    ));
}

static void define_entry_at(kg_source *source, kg_storage storage)
{
    if (storage == KG_STRIDED) {
        kg_define_text(
            source, "ENTRY_AT(line, place)",
            "widen_input(from[number * from_stride + line * from_down + place * from_across])");
        return;
    }
    kg_define_tiles(source, storage == KG_SPLIT);
    kg_define_text(source, "ENTRY_AT(line, place)",
                   "unpacked(from + (number * from_stride << SPLIT), from_down, line, place)");
    kg_code(source, CL(
        INLINE real unpacked(global const input *matrix, uint n, uint row, uint col) {
            global const input *head = matrix + 8 * chunk_index(n, row, col) + col % 8;
            return SPLIT ? widen_input(*head) + widen_input(head[8 * TILE_CHUNKS]) : widen_input(*head);
        }
    ));
}

void kg_scaled_copy(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_entrywise_spec *types = spec;
    begin(source, profile, "scaled_copy", spec);
    kg_define(source, "UNSCALED", KG_UNSCALED);
    kg_define(source, "NORMALISED", KG_NORMALISED);
    kg_define(source, "MARKED", KG_MARKED);
    kg_define(source, "SCALED_UP", KG_SCALED_UP);
    kg_define_input(source, types->from);
    kg_define_element(source, types->to);
    define_entry_at(source, types->storage);
    kg_code(source, CL(
        KERNEL void scaled_copy(uint order, uint length, uint width, uint tiles, int lowest,
                                int highest, real weight, real shift, uint scaling,
                                global const real2 *norms, global const input *from,
                                ulong from_offset, ulong from_down, ulong from_across,
                                ulong from_stride, global element *to, ulong to_offset,
                                ulong leading, ulong to_stride) {
            if (order == 0)
                return;
            const uint number = get_group_id(0) / tiles;
            const uint2 first = first_entry(get_group_id(0) % tiles, length, width);
            const real2 norm = scaling == UNSCALED ? (real2)(0, 1) : norms[number];
            const real2 by =
                power_of_two(scaling == MARKED ? 0 : (int)(scaling == SCALED_UP ? norm.x : -norm.x));
            const real factor = scaling == NORMALISED && norm.y > 0 ? weight * rsqrt(norm.y) : weight;
            const real failed = scaling >= MARKED ? NAN : 0;
            from += from_offset;
            to += to_offset + number * to_stride + first.x * leading;

            real x[ENTRIES];
            bool copied[ENTRIES];
            UNROLL for (uint i = 0; i < ENTRIES; i++) {
                const uint place = first.y + (i << width);
                copied[i] = first.x < order && place < length &&
                            is_in_band(first.x, place, lowest, highest);
                x[i] = copied[i] && weight != 0 ? ENTRY_AT(first.x, place) : 0;
            }
            UNROLL for (uint i = 0; i < ENTRIES; i++) {
                const uint place = first.y + (i << width);
                const real value = x[i] * by.x * by.y * factor + (place == first.x ? shift : 0);
                if (copied[i])
                    to[place] = narrow(isfinite(norm.y) ? value : failed);
            }
        }
    ));
}
