/* The lists of tiles that kernels on packed operands go through, named as in packed_kernels.h.
 * Those of a Hermitian result cover its lower triangle. */
#ifndef EK_BLAS_TILES_H
#define EK_BLAS_TILES_H

#include "src/blas/product.h"

/* Of one item. */
size_t ek_blocks_of(const ek_matrix *c);

/* Narrow ones, or mixed: wide tiles are more efficient, and narrow ones fill the last round evenly.
 */
const ek_tile_list *ek_tiles_for(ek_blas *blas, const ek_matrix *c, bool mixed);

#endif
