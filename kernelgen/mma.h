/* A matrix instruction that the lanes of a sub-group issue together: sums += A * B'.
 *
 * A word is two halves or one double. Each lane holds `words` words from each of its rows of A and
 * B. Which terms of the sum those are does not matter, because A and B agree on it. The layouts are
 * OpenCL C expressions in `own`, the lane, and `i`, which counts the lane's rows or sums. */
#ifndef KG_MMA_H
#define KG_MMA_H

#include "kernelgen/source.h"

typedef struct kg_mma {
    const char *name;
    bool f64;
    unsigned rows, columns;
    unsigned lanes;
    unsigned lanes_per_row; /* that share the terms of one row of an operand */
    unsigned words;
    const char *operand_row;
    const char *operand_part; /* which share of the row */
    const char *sum_row;
    const char *sum_column;
    /* Writes the body of mma(real *sums, const word *a, const word *b), where a and b hold the
     * first word of each of the lane's rows, then the second. */
    void (*write)(kg_source *source, const struct kg_mma *mma);
} kg_mma;

#endif
