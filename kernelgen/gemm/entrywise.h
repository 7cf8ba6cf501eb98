/* Frobenius norms and scaled copies of a batch of strided matrices, in any real type. The norms
 * stay on the device as LAPACK's lassq has them, a scale and a sum of squares, so none overflows.
 */
#ifndef KG_GEMM_ENTRYWISE_H
#define KG_GEMM_ENTRYWISE_H

#include "kernelgen/gemm/storage.h"

typedef struct kg_entrywise_spec {
    kg_type from;
    kg_type to;         /* of a copy, */
    kg_storage storage; /* which may also unpack a type of 16 bits */
} kg_entrywise_spec;

/* A norm is 2^exponent * sqrt(squares), in the type of the entries' sums. The squares are not
 * finite if an entry is not. */
enum {
    KG_NORM_EXPONENT,
    KG_NORM_SQUARES,
    KG_NORM_TERMS
};

enum {
    KG_EXPONENT_OF_ZERO = -2000,
    /* A group of kg_reduction_group items takes a tile. Each line of that has 2^`width` items, and
     * each item so many entries. */
    KG_ITEM_ENTRIES = 8
};

/* What a copy does with each matrix's norm. Where that is not finite, dividing gives zeros, and the
 * last two give NaN. */
typedef enum kg_scaling {
    KG_UNSCALED,
    KG_NORMALISED,  /* divides by it */
    KG_SCALED_DOWN, /* divides by its power of two, which is exact */
    KG_MARKED,      /* only looks at it */
    KG_SCALED_UP
} kg_scaling;

/* Of from - shift I. So many groups share a matrix, and each writes the norm of its own tiles. */
kg_generator kg_partial_norms;

/* A group adds up each matrix's. */
kg_generator kg_total_norms;

/* to = weight * from + shift I, with a group for each tile. */
kg_generator kg_scaled_copy;

#endif
