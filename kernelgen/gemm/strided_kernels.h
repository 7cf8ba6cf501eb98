/* Kernels for C = alpha * X * Y' + beta * C on matrices of any size, offset and orientation. X has
 * a row for each of C's rows, and Y for each of its columns. Either may be symmetric, and is then
 * read from its lower triangle.
 *
 * All take the same arguments. Tiles of more than 8 columns need a row-major C. C is cut into
 * tiles, and a launch takes a range of them, which runs on from each matrix of the batch to the
 * next. */
#ifndef KG_GEMM_STRIDED_KERNELS_H
#define KG_GEMM_STRIDED_KERNELS_H

#include "kernelgen/core/type.h"
#include "kernelgen/gemm/tile.h"

/* The bits of the argument `form`. */
enum {
    KG_X_SYMMETRIC = 1,
    KG_Y_SYMMETRIC = 2,
    KG_C_LOWER = 4, /* tiles above the diagonal may be left out */
    KG_C_UPPER = 8,
    KG_X_BY_ROWS = 16, /* its lines in memory are rows */
    KG_Y_BY_ROWS = 32,
    KG_QUARTERS = 64 /* tiles go in fours, in the order of tiles with twice their sides */
};

typedef struct kg_strided_spec {
    kg_type type;
    kg_tile tile;
    unsigned on_matrix_units;
    unsigned one_step; /* the tile's depth is all that there is */
} kg_strided_spec;

/* A group takes a tile, through local memory. */
kg_generator kg_strided_tiled;
size_t kg_strided_tiled_bytes(const kg_strided_spec *spec);

/* The same for f16 and bf16 on matrix units. Its tiles are square, and it computes all of them. */
kg_generator kg_strided_mma;

/* The instruction that on_matrix_units stands for, or NULL. Singles go through the one for
 * doubles, which rounds nothing until the end. */
const kg_mma *kg_strided_instruction(const kg_profile *profile, kg_type type);

static inline kg_type kg_strided_sums(const kg_strided_spec *spec)
{
    return spec->type == KG_F32 && spec->on_matrix_units ? KG_F64 : kg_sum_type(spec->type);
}

/* A lane takes each column of a tile, and shuffles bring it the rows of X. Only the tile's rows and
 * columns count, and there are at most kg_shuffle_width of the latter. */
kg_generator kg_strided_shuffled;
unsigned kg_shuffle_width(const kg_profile *profile);

/* An item takes a tile of one entry. */
kg_generator kg_strided_plain;

/* For the last two. */
unsigned kg_untiled_group_size(const kg_profile *profile);

#endif
