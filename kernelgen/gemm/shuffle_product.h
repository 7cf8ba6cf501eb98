/* The product of a segment of lanes, which both a kernel and the group-level text use. */
#ifndef KG_GEMM_SHUFFLE_PRODUCT_H
#define KG_GEMM_SHUFFLE_PRODUCT_H

#include "kernelgen/core/source.h"

/* A lane holds a term for each lane of its segment, so a wider sub-group has several segments. */
enum {
    KG_WIDEST_SEGMENT = 32
};

/* Writes statements that leave in `sums` TILE_ROWS entries from one column of a product, for each
 * of the TILE_COLUMNS lanes of a segment. They need kg_lanes, `lane` (in the segment),
 * `first_lane`, `depth`, X(i, k) for the tile's row i, and Y(k) for the lane's column. Both must
 * give 0 outside their matrices. */
void kg_shuffle_product(kg_source *source);

#endif
