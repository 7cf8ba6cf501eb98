#include "kernelgen/hadamard/factor.h"

#include "kernelgen/hadamard/access.h"
#include "kernelgen/hadamard/units.h"

/* Up to sign, four inputs have only eight signed sums, which take 12 additions. Each output then
 * takes one addition for every four inputs. */
static void define_codelet(kg_source *source, const kg_hadamard_pass *pass)
{
    const unsigned order = pass->factor_order;
    kg_print(source, "typedef real%s strip;\n", kg_width_suffix(kg_factor_step(pass)->width));
    kg_code(source, CL(
        /* Bit b of the index says whether x[b + 1] is subtracted. */
        INLINE void signed_sums(const strip *x, strip *sums) {
            const strip heads[] = {x[0] + x[1], x[0] - x[1]};
            const strip tails[] = {x[2] + x[3], x[3] - x[2], x[2] - x[3], -(x[2] + x[3])};
            UNROLL for (uint i = 0; i < 8; i++)
                sums[i] = heads[i % 2] + tails[i / 2];
        }

        INLINE void codelet(strip *v) {
            strip sums[8], y[FACTOR];
    ));
    for (unsigned first = 0; first < order; first += 4) {
        kg_print(source, "    signed_sums(v + %u, sums);\n", first);
        for (unsigned row = 0; row < order; row++) {
            const unsigned signs = pass->negatives[row] >> first;
            kg_print(source, "    y[%u] %s %csums[%u];\n", row, first ? "+=" : "=",
                     signs & 1 ? '-' : '+', (signs & 1 ? ~signs : signs) >> 1 & 7);
        }
    }
    kg_code(source, CL(
            UNROLL for (uint i = 0; i < FACTOR; i++)
                v[i] = y[i];
        }
    ));
}

/* Ones with the signs of a word's eight highest bits, made without a conversion. */
static void define_signs(kg_source *source, kg_type type)
{
    kg_define_text(source, "SHIFTED_SIGNS(bits)",
                   "((uint8)(bits) << (uint8)(0, 1, 2, 3, 4, 5, 6, 7) & 0x80000000)");
    kg_define_text(source, "signs_of(bits)",
                   type == KG_F64
                       ? "as_double8(upsample(SHIFTED_SIGNS(bits) | 0x3ff00000, (uint8)0))"
                       : "as_float8(SHIFTED_SIGNS(bits) | 0x3f800000)");
}

void kg_define_factor(kg_source *source, const kg_profile *profile, const kg_hadamard_pass *pass)
{
    const kg_step *step = kg_factor_step(pass);
    if (step->kind == KG_STEP_BUTTERFLIES)
        return;
    kg_define(source, "FACTOR", pass->factor_order);
    kg_define(source, "BANDS", kg_pieces(pass->factor_order, step->radix));
    if (step->kind == KG_STEP_CODELET)
        define_codelet(source, pass);
    else if (step->kind == KG_STEP_TABLE)
        define_signs(source, kg_sum_type(pass->input));
    else
        kg_define_units(source, profile, pass->input);
}

/* A task takes a band of eight outputs. A word of the table has their signs for four inputs. */
void kg_table_product(kg_source *source)
{
    kg_code(source, "enum { ACROSS = STRIDE / WIDTH, WORDS = (FACTOR + 3) / 4 };");
    kg_code(source, "for (uint task = item; task < blocks * BANDS * ACROSS; task += GROUP) {");
    kg_code(source, CL(
        const uint band = task / ACROSS % BANDS, parts = FACTOR - band * RADIX;
        const uint column = task / ACROSS / BANDS * BLOCK + task % ACROSS * WIDTH;
        const uint first = column + band * RADIX * STRIDE;
        const bool live = true;
        part v[RADIX];
        UNROLL for (uint i = 0; i < RADIX; i++)
            v[i] = 0;
        for (uint word = 0; word < WORDS; word++) {
            const uint bits = table[band * WORDS + word];
            UNROLL for (uint j = 0; j < (FACTOR < 4 ? FACTOR : 4); j++) {
                const part term = WIDE(get)(within(tile, column, (4 * word + j) * STRIDE, ADDS_UP));
                const real8 signs = signs_of(bits << 8 * j);
                UNROLL for (uint i = 0; i < RADIX; i++)
                    v[i] += lane(signs, i) * term;
            }
        }
    ));
}

size_t kg_factor_table_bytes(const kg_profile *profile, const kg_hadamard_pass *pass)
{
    const kg_step_kind kind = kg_factor_step(pass)->kind;
    const unsigned order = pass->factor_order;
    if (kind == KG_STEP_TABLE)
        return sizeof(uint32_t) * kg_pieces(order, KG_TABLE_BAND) * kg_pieces(order, 4);
    return kind == KG_STEP_MATRIX_UNITS ? sizeof(uint32_t) * kg_unit_table_words(profile, pass) : 0;
}

void kg_fill_factor_table(const kg_profile *profile, const kg_hadamard_pass *pass,
                          const int8_t *factor, uint32_t *table)
{
    const unsigned order = pass->factor_order;
    if (kg_factor_step(pass)->kind == KG_STEP_MATRIX_UNITS) {
        kg_fill_unit_table(profile, pass, factor, table);
        return;
    }
    for (unsigned i = 0; i < order; i++)
        for (unsigned j = 0; j < order; j++)
            table[i / KG_TABLE_BAND * kg_pieces(order, 4) + j / 4] |=
                (uint32_t)(factor[i * order + j] < 0) << (31 - j % 4 * 8 - i % KG_TABLE_BAND);
}
