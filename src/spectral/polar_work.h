/* What the polar filter works in, for a batch of tall matrices, and its products. */
#ifndef EK_SPECTRAL_POLAR_WORK_H
#define EK_SPECTRAL_POLAR_WORK_H

#include "src/blas/gemm.h"

/* Two tall buffers come before these square ones. Only legs of several stages and deep products
 * need the last two. */
enum {
    EK_POLAR_FACTOR = 2,
    EK_POLAR_LAST_FACTOR,
    EK_POLAR_SCRATCH,
    EK_POLAR_BUFFERS
};

/* Starts zeroed but for the first six fields, and lives as long as the stream. */
typedef struct ek_polar {
    ek_blas blas;
    size_t rows, columns; /* at least as many rows */
    size_t batch;         /* the largest */
    kg_type type;
    bool may_pack; /* stages keep their matrices packed, in f16 or while products are split */

    ek_buffer buffers[EK_POLAR_BUFFERS];
    ek_matrix x, spare; /* which take turns in the tall buffers */
    ek_matrix factor;   /* a square one, which is free between legs */
    bool refines;       /* all sums are short, for the least rounding */
    unsigned stages;    /* that have run since the caller cleared it */
    double seconds;     /* that the products since the load should take */
} ek_polar;

static inline bool ek_polar_is_far_from_square(const ek_polar *polar)
{
    return polar->rows >= 2 * polar->columns;
}

/* The most that it reserves in one of its buffers. */
uint64_t ek_polar_bytes(const ek_polar *polar, size_t buffer);

/* Of a packed batch with so many rows; 0 unless it may pack. Packed stages hold a third tall one,
 * in the products' first operand. */
uint64_t ek_polar_packed_bytes(const ek_polar *polar, size_t rows);

/* Reserves the buffers, and lays the matrices out as `a` lies, for its batch. */
void ek_polar_lay_out(ek_polar *polar, const ek_matrix *a);

/* Strided and symmetric, of the shorter side. */
ek_matrix ek_polar_square_in(const ek_polar *polar, cl_mem memory);

static inline ek_matrix ek_polar_gram_matrix(const ek_polar *polar)
{
    return ek_polar_square_in(polar, polar->spare.memory);
}

/* A product in short sums. It may fill the upper triangle of a symmetric operand. */
void ek_polar_multiply(ek_polar *polar, ek_product product);

/* In long sums, which are good enough for most matrices, unless it refines. */
void ek_polar_multiply_fast(ek_polar *polar, ek_product product);

#endif
