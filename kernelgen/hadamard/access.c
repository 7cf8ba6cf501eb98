#include "kernelgen/hadamard/access.h"

#include "kernelgen/hadamard/nvidia.h"

const char *kg_width_suffix(unsigned width)
{
    return width == 8 ? "8" : width == 4 ? "4" : width == 2 ? "2" : "";
}

/* Always a vector, because compilers assume that a scalar is not read as another type. */
static const char *half_holder(unsigned width)
{
    return width == 8 ? "ushort8" : width == 4 ? "ushort4" : "ushort2";
}

/* The bits of 16-bit numbers travel in words, which compilers load widest. */
static void define_packet(kg_source *source, const char *side, kg_type type, unsigned width)
{
    const bool halves = kg_bytes(type) == 2;
    const char *scalar = KG_TYPE_FACTS[type].scalar;
    const char *word = halves && width > 1 ? "uint" : scalar;
    const char *words = kg_width_suffix(halves ? width / 2 : width);
    kg_print(source,
             "typedef %s %s;\ntypedef %s%s %s_packet;\n"
             "#define as_%s_packet as_%s%s\n#define as_%ss as_%s%s\n",
             scalar, side, word, words, side, side, word, words, side, scalar,
             kg_width_suffix(width));
}

static void define_input(kg_source *source, kg_type type, unsigned width, bool by_pairs)
{
    const char *n = kg_width_suffix(width);
    define_packet(source, "input", type, width);
    kg_define_text(source, "read_aligned(at)", "(*(global const input_packet *)(at))");
    if (width == 1)
        kg_define_text(source, "read_anywhere", "read_aligned");
    else
        kg_print(source, "#define read_anywhere(at) as_input_packet(vload%s(0, at))\n", n);

    kg_print(source, "INLINE real%s unpack_input(input_packet bits) {\n", n);
    if (kg_bytes(type) > 2)
        kg_print(source, "    return bits;\n}\n");
    else if (by_pairs)
        kg_print(source, "    return widen%u(bits);\n}\n", width);
    else if (type == KG_F16)
        kg_print(source,
                 "    const %s halves = as_inputs(bits);\n"
                 "    return vload_half%s(0, (const half *)&halves);\n}\n",
                 half_holder(width), n);
    else
        kg_print(source, "    return as_float%s(convert_uint%s(as_inputs(bits)) << 16);\n}\n", n,
                 n);
}

static void define_output(kg_source *source, kg_type type, unsigned width, bool by_pairs)
{
    const char *n = kg_width_suffix(width);
    define_packet(source, "output", type, width);
    kg_define_text(source, "write_aligned(bits, at)", "(*(global output_packet *)(at) = (bits))");
    if (width == 1)
        kg_define_text(source, "write_anywhere", "write_aligned");
    else
        kg_print(source, "#define write_anywhere(bits, at) vstore%s(as_outputs(bits), 0, at)\n", n);

    kg_print(source, "INLINE output_packet pack_output(real%s x) {\n", n);
    if (kg_bytes(type) > 2)
        kg_print(source, "    return x;\n}\n");
    else if (by_pairs)
        kg_print(source, "    return narrow%u(x);\n}\n", width);
    else if (type == KG_F16)
        kg_print(source,
                 "    %s halves;\n"
                 "    vstore_half%s_rte(x, 0, (half *)&halves);\n"
                 "    return as_output_packet(halves%s);\n}\n",
                 half_holder(width), n, width == 1 ? ".x" : "");
    else /* To the nearest, with ties to even. The carry would turn some NaNs into zeros. */
        kg_print(
            source,
            "    const uint%s bits = as_uint%s(x), rounded = bits + 0x7fff + (bits >> 16 & 1);\n"
            "    return as_output_packet(convert_ushort%s((isnan(x) ? bits | 1 << 22 : rounded)"
            " >> 16));\n}\n",
            n, n, n);
}

void kg_row_access(kg_source *source, const kg_profile *profile, const kg_hadamard_pass *pass)
{
    const kg_type narrowest = kg_bytes(pass->input) == 2 ? pass->input : pass->output;
    const bool by_pairs =
        kg_bytes(narrowest) == 2 && kg_pair_conversions(source, profile, narrowest);
    define_input(source, pass->input, pass->steps[0].width, by_pairs);
    define_output(source, pass->output, kg_last_step(pass)->width, by_pairs);
}

/* A gap of 16 bytes after each 128 and another after each 1024 put eight accesses in different
 * banks, at any power-of-two stride up to 1024 bytes. */
unsigned kg_padded_tile(unsigned count, kg_type type)
{
    const unsigned gap = 16 / kg_sum_bytes(type);
    return count + gap * (count / (8 * gap) + count / (64 * gap));
}

void kg_tile_access(kg_source *source, const kg_hadamard_pass *pass)
{
    kg_define(source, "PADDED", pass->padded);
    kg_define(source, "GAP", 16 / kg_sum_bytes(pass->input));
    kg_code(source, CL(
        INLINE uint place(uint i) {
            return PADDED ? i + GAP * (i / (8 * GAP) + i / (64 * GAP)) : i;
        }

        INLINE real get1(local const real *at) {
            return *at;
        }

        INLINE real2 get2(local const real *at) {
            return *(local const real2 *)at;
        }

        INLINE real4 get4(local const real *at) {
            return PADDED && GAP < 4 ? (real4)(get2(at), get2(at + 2)) : *(local const real4 *)at;
        }

        INLINE real8 get8(local const real *at) {
            return PADDED ? (real8)(get4(at), get4(at + 4)) : *(local const real8 *)at;
        }

        INLINE void put1(real x, local real *at) {
            *at = x;
        }

        INLINE void put2(real2 x, local real *at) {
            *(local real2 *)at = x;
        }

        INLINE void put4(real4 x, local real *at) {
            *(local real4 *)at = x;
        }

        INLINE void put8(real8 x, local real *at) {
            if (PADDED) {
                put4(x.lo, at);
                put4(x.hi, at + 4);
            } else {
                *(local real8 *)at = x;
            }
        }
    ));
}
