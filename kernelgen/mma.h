/* A matrix instruction that the lanes of a sub-group issue together: sums += A * B'.
 *
 * A word is two halves or one double. Each lane holds `words` words from each of its rows of A and
 * B. Which terms of the sum those are does not matter, because A and B agree on it. The layouts are
 * OpenCL C expressions in `own`, the lane, and `i`, which counts the lane's rows or sums. */
#ifndef KG_MMA_H
#define KG_MMA_H

#include "kernelgen/storage.h"

typedef struct kg_mma {
    const char *name;
    bool f64, bf16;
    unsigned rows, columns;
    unsigned lanes;
    unsigned lanes_per_row; /* that share the terms of one row of an operand */
    unsigned words;
    const char *operand_row;  /* a lane's rows are evenly spaced */
    const char *operand_part; /* which share of the row */
    const char *sum_row;
    const char *sum_column;
    const char
        *to_word; /* the body of to_word(const real *x), for reals that a word holds exactly */
    /* Writes the body of mma(real *sums, const word *a, const word *b), where a and b hold the
     * first word of each of the lane's rows, then the second. */
    void (*write)(kg_source *source, const struct kg_mma *mma);
} kg_mma;

/* The device's best instruction for this storage, or NULL. */
const kg_mma *kg_mma_for(const kg_profile *profile, kg_storage storage);

/* Defines the instruction's shape and layouts, `word`, to_word and mma. */
void kg_mma_instruction(kg_source *source, const kg_mma *mma);

/* The same, and mma_fragments, which multiplies a `fragment` of
 * 16 bytes from each of the lane's rows. A lane takes SLICES of them from a row of 128 bytes. Those
 * of A must first go through `interleave`, which puts their words in the instruction's order. */
void kg_mma_define(kg_source *source, const kg_mma *mma);

#endif
