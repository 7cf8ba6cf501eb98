#include "kernelgen/hadamard/units.h"

#include "kernelgen/hadamard/nvidia.h"

enum {
    TILES_IN_WORD = 4 /* a lane has eight signs of each 16 x 16 tile */
};

/* Each `operands_of` turns a lane's four inputs into PIECES operands for each of two columns. */
static void define_single_operands(kg_source *source)
{
    kg_define(source, "PIECES", 3);
    kg_define_text(source, "FINISH(sums)", "(sums)");
    kg_code(source, CL(
        /* A float is exactly the sum of three bf16 numbers. The smallest comes first. */
        INLINE void operands_of(const float2 *terms, float scale, uint2 pieces[2][PIECES]) {
            const float8 both = scale * (float8)(terms[0], terms[1], terms[2], terms[3]);
            float4 columns[] = {both.even, both.odd};
            UNROLL for (uint i = 0; i < 2 * PIECES; i++) {
                const uint4 bits = as_uint4(columns[i % 2]);
                pieces[i % 2][2 - i / 2] = (uint2)(halves_of(bits.x, bits.y, 1), halves_of(bits.z, bits.w, 1));
                columns[i % 2] -= as_float4(bits & 0xffff0000);
            }
        }
    ));
}

/* The scale comes afterwards, so for bf16 the signs are worth 2^-10, and no sum overflows. */
static void define_half_operands(kg_source *source, bool f16)
{
    kg_define(source, "PIECES", 1);
    kg_define_text(source, "FINISH(sums)", f16 ? "(sums) * scale" : "(sums) * scale * 1024");
    kg_code(source, CL(
        INLINE void operands_of(const uint *terms, float scale, uint2 pieces[2][PIECES]) {
            UNROLL for (uint i = 0; i < 2; i++)
                pieces[i][0] = (uint2)(halves_of(terms[0], terms[1], i), halves_of(terms[2], terms[3], i));
        }
    ));
}

void kg_define_units(kg_source *source, const kg_profile *profile, kg_element input)
{
    kg_define_text(source, "ONES",
                   input == KG_F32   ? "0x3f803f80"
                   : input == KG_F16 ? "0x3c003c00"
                                     : "0x3a803a80");
    kg_define_tile_product(source, profile, input == KG_F16);
    if (input == KG_F32)
        define_single_operands(source);
    else
        define_half_operands(source, input == KG_F16);
    kg_code(source, CL(
        /* The units truncate their sums, which would show in a float, so there they start from 0. */
        INLINE void add_tile(uint bits, uint2 pieces[2][PIECES], float4 *sums, LANE_PARAMETER) {
            const uint4 ones = (uint4)(signed_ones(bits), signed_ones(bits << 1),
                                       signed_ones(bits << 2), signed_ones(bits << 3));
            UNROLL_SHUFFLES for (uint i = 0; i < 2; i++) {
                float4 sum = PIECES > 1 ? 0 : sums[i];
                UNROLL_SHUFFLES for (uint piece = 0; piece < PIECES; piece++)
                    sum = product(ones, pieces[i][piece], sum, lane_space);
                sums[i] = PIECES > 1 ? sums[i] + sum : sum;
            }
        }
    ));
}

/* A sub-group takes a band of RADIX outputs in 16 columns: the even ones in one product, and the
 * odd ones in another. A round adds 16 inputs. */
void kg_unit_product(kg_source *source)
{
    kg_code(source, CL(
        enum { ACROSS = STRIDE / 16, TILES = RADIX / 16, WORDS = (TILES + 3) / 4, ROUNDS = (FACTOR + 15) / 16 };
        const uint jobs = blocks * BANDS * ACROSS, g = item % LANES / 4, t = item % 4;
        PREFETCH_ROW;
        for (uint start = 0; start + leader / LANES < jobs; start += GROUP / LANES) {
            const bool live = start + item / LANES < jobs;
            const uint job = live ? start + item / LANES : 0, band = job / ACROSS % BANDS;
            const uint column = job / ACROSS / BANDS * BLOCK + job % ACROSS * 16;
            global const input *from = x + locate(column + t * STRIDE + 2 * g, per_row, x_stride);
            global const uint *signs = table + band * ROUNDS * WORDS * LANES + item % LANES;
            float4 sums[TILES][2];
            UNROLL for (uint i = 0; i < TILES; i++)
                sums[i][0] = sums[i][1] = 0;
            for (uint round = 0; round < ROUNDS; round += DEPTH) {
                input_packet terms[DEPTH][4];
                uint bits[DEPTH][WORDS];
                const uint left = FACTOR - 16 * round;
                if (x_is_aligned) {
                    UNROLL for (uint i = 0; i < 4 * DEPTH; i++)
                        terms[i / 4][i % 4] = 4 * i < left ? read_aligned(from + spread(4 * i * STRIDE)) : 0;
                } else {
                    UNROLL for (uint i = 0; i < 4 * DEPTH; i++)
                        terms[i / 4][i % 4] = 4 * i < left ? read_anywhere(from + spread(4 * i * STRIDE)) : 0;
                }
                UNROLL for (uint i = 0; i < DEPTH * WORDS; i++)
                    bits[i / WORDS][i % WORDS] = i / WORDS * 16 < left ? signs[i * LANES] : 0;
                from += spread(16 * DEPTH * STRIDE);
                signs += DEPTH * WORDS * LANES;
                UNROLL_SHUFFLES for (uint d = 0; d < DEPTH; d++) {
                    if (ROUNDS % DEPTH && 16 * d >= left)
                        continue;
                    uint2 pieces[2][PIECES];
                    operands_of(terms[d], scale, pieces);
                    UNROLL_SHUFFLES for (uint i = 0; i < TILES; i++)
                        add_tile(bits[d][i / 4] << i % 4 * 4, pieces, sums[i], lane_space);
                }
            }
            const uint top = band * RADIX + g;
            UNROLL for (uint i = 0; i < 2 * TILES; i++) {
                const float4 even = sums[i / 2][0], odd = sums[i / 2][1];
                const float4 four = i % 2 ? (float4)(even.z, odd.z, even.w, odd.w) : (float4)(even.x, odd.x, even.y, odd.y);
                if (live && top + 8 * i < FACTOR)
                    put4(FINISH(four), within(tile, column + top * STRIDE + 4 * t, 8 * i * STRIDE, STRIDE >= 32));
            }
        }
    ));
}

static size_t words_in_round(const kg_hadamard_pass *pass)
{
    return (size_t)KG_UNIT_LANES *
           kg_ceiling(kg_factor_step(pass)->radix / KG_UNIT_SIDE, TILES_IN_WORD);
}

size_t kg_unit_table_words(const kg_hadamard_pass *pass)
{
    return words_in_round(pass) * kg_ceiling(pass->factor_order, KG_UNIT_SIDE) *
           kg_ceiling(pass->factor_order, kg_factor_step(pass)->radix);
}

/* One bit for each entry, placed so that a shift brings a register's two to its sign bits. */
void kg_fill_unit_table(const kg_hadamard_pass *pass, const int8_t *factor, uint32_t *table)
{
    const unsigned order = pass->factor_order;
    const unsigned band = kg_factor_step(pass)->radix;
    for (unsigned i = 0; i < order; i++)
        for (unsigned j = 0; j < order; j++) {
            const unsigned round = i / band * kg_ceiling(order, KG_UNIT_SIDE) + j / KG_UNIT_SIDE;
            const unsigned tile = i % band / KG_UNIT_SIDE;
            const unsigned lane = i % 8 * 4 + j % 4;
            const unsigned shift = tile % TILES_IN_WORD * 4 + j / 8 % 2 * 2 + i / 8 % 2;
            table[round * words_in_round(pass) + tile / TILES_IN_WORD * KG_UNIT_LANES + lane] |=
                (uint32_t)(factor[i * order + j] < 0) << (j / 4 % 2 * 16 + 15 - shift);
        }
}
