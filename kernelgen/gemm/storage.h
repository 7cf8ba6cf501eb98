/* How the workspace holds a symmetric matrix: whole, and padded with zeros to an order n that is
 * a multiple of KG_BLOCK.
 *
 * Singles and doubles are row-major. Halves lie in tiles of 128 rows by 64 columns, with the eight
 * 16-byte chunks of each row swizzled as matrix units read them, so that one plain copy loads a
 * tile. A split matrix follows each tile with a tile of what rounding left over. */
#ifndef KG_GEMM_STORAGE_H
#define KG_GEMM_STORAGE_H

#include "kernelgen/core/source.h"

typedef enum kg_storage {
    KG_HALF,
    KG_SPLIT,
    KG_SINGLE,
    KG_DOUBLE,
    KG_STORAGES
} kg_storage;

enum {
    KG_BLOCK = 128
};

static inline size_t kg_padded(size_t order)
{
    return (order + KG_BLOCK - 1) / KG_BLOCK * KG_BLOCK;
}

static inline size_t kg_storage_bytes(kg_storage storage, size_t n)
{
    return n * n * (storage == KG_HALF ? 2 : storage == KG_DOUBLE ? 8 : 4);
}

/* Defines `stored`, and load8 and store8 for columns that are multiples of 8. Needs `real`. */
void kg_storage_access(kg_source *source, const kg_profile *profile, kg_storage storage);

#endif
