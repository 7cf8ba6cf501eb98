/* The kernels that read strided operands in place, and their sizes of tile. */
#ifndef EK_BLAS_STRIDED_H
#define EK_BLAS_STRIDED_H

#include "src/blas/product.h"

/* For batches of tiny matrices, on shuffles and without; for a c with few rows or columns; and
 * square tiles, on matrix units and on FMAs. */
extern const ek_product_kernel EK_SUB_GROUP, EK_PLAIN, EK_THIN, EK_STRIDED_MMA, EK_STRIDED_FMA;

/* The last two have the square sizes as their variants. */
typedef enum ek_tile_size {
    EK_LARGE_TILE,
    EK_DEEP_MEDIUM_TILE, /* deep ones have more items, for products with few tiles */
    EK_MEDIUM_TILE,
    EK_DEEP_SMALL_TILE,
    EK_SMALL_TILE,
    EK_THIN_TILE,
    EK_ONE_STEP_TILE, /* for a symmetric matrix of order up to 32 */
    EK_TILE_SIZES
} ek_tile_size;

/* Products of one class take the same square tile, by default and when tuned. One that takes no
 * square tile has a class past these. */
enum {
    EK_TILE_CLASSES = 4 * EK_THIN_TILE
};
size_t ek_tile_class(const kg_profile *profile, const ek_product *product);

/* In a tuning, such as "general f32 large deep". */
void ek_name_tile_class(char name[EK_TUNING_WORDS], kg_type type, size_t tile_class);

#endif
