#include "kernelgen/mma.h"

const kg_mma *kg_mma_for(const kg_profile *profile, kg_storage storage)
{
    return storage == KG_SINGLE   ? NULL
           : storage == KG_DOUBLE ? profile->units.f64
                                  : profile->units.f16;
}

void kg_mma_instruction(kg_source *source, const kg_mma *mma)
{
    kg_define(source, "MMA_ROWS", mma->rows);
    kg_define(source, "MMA_COLUMNS", mma->columns);
    kg_define(source, "MMA_WORDS", mma->words);
    kg_define(source, "MMA_SUMS", mma->rows * mma->columns / mma->lanes);
    kg_define(source, "A_ROWS", mma->rows * mma->lanes_per_row / mma->lanes);
    kg_define(source, "B_ROWS", mma->columns * mma->lanes_per_row / mma->lanes);
    kg_define_text(source, "word", mma->f64 ? "double" : "uint");
    kg_print(source, "#define OPERAND_ROW(own, i) (%s)\n#define OPERAND_PART(own) (%s)\n",
             mma->operand_row, mma->operand_part);
    kg_print(source, "#define SUM_ROW(own, i) (%s)\n#define SUM_COLUMN(own, i) (%s)\n",
             mma->sum_row, mma->sum_column);
    kg_code(source, CL(INLINE word to_word(const real *x) {));
    kg_code(source, mma->to_word);
    kg_code(source, CL(}));
    kg_code(source, CL(INLINE void mma(real *sums, const word *a, const word *b) {));
    mma->write(source, mma);
    kg_code(source, CL(}));
}

void kg_mma_define(kg_source *source, const kg_mma *mma)
{
    kg_mma_instruction(source, mma);
    kg_define(source, "SLICES", 8 / mma->lanes_per_row);
    kg_define(source, "CHUNK_WORDS", mma->f64 ? 2 : 4);
    kg_define_text(source, "chunk", mma->f64 ? "double2" : "uint4");
    kg_code(source, CL(
        typedef union {
            chunk whole;
            word words[CHUNK_WORDS];
        } fragment;

        INLINE void interleave(fragment *a) {
            word words[A_ROWS * CHUNK_WORDS];
            UNROLL for (uint w = 0; w < A_ROWS * CHUNK_WORDS; w++)
                words[w] = a[w % A_ROWS].words[w / A_ROWS];
            UNROLL for (uint w = 0; w < A_ROWS * CHUNK_WORDS; w++)
                a[w / CHUNK_WORDS].words[w % CHUNK_WORDS] = words[w];
        }

        INLINE void mma_fragments(real *sums, const fragment *a, const fragment *b) {
            UNROLL for (uint first = 0; first < CHUNK_WORDS; first += MMA_WORDS) {
                word x[A_ROWS * MMA_WORDS], y[B_ROWS * MMA_WORDS];
                UNROLL for (uint w = 0; w < A_ROWS * MMA_WORDS; w++)
                    x[w] = a[(first * A_ROWS + w) / CHUNK_WORDS].words[(first * A_ROWS + w) % CHUNK_WORDS];
                UNROLL for (uint w = 0; w < B_ROWS * MMA_WORDS; w++)
                    y[w] = b[w % B_ROWS].words[first + w / B_ROWS];
                mma(sums, x, y);
            }
        }
    ));
}
