/* The kernels of the dense SVD and eigendecomposition. Work matrices are column-major, with a
 * leading dimension that is a multiple of 4 and zeros below the last row. */
#ifndef KG_LAPACK_KERNELS_H
#define KG_LAPACK_KERNELS_H

#include "kernelgen/core/type.h"

#include <stdint.h>

typedef struct kg_dense_spec {
    kg_type type;
} kg_dense_spec;

/* For kg_bidiagonal_pass: an item holds 4 * held rows of `width` columns in registers. */
typedef struct kg_pass_spec {
    kg_dense_spec dense;
    unsigned held, width;
    unsigned rereads; /* there may be more rows than that */
} kg_pass_spec;

kg_pass_spec kg_pass_for(const kg_profile *profile, kg_type type, size_t rows);

enum {
    KG_DENSE_LEAST_GROUP = 64,
    KG_TILE_SIDE = 32,             /* of kg_copy_part's groups */
    KG_SYMMETRIC_TILE = 64,        /* of kg_symmetric_product's groups */
    KG_PANEL = 32,                 /* columns reduced between two updates of the rest */
    KG_PANEL_TERMS = 2 * KG_PANEL, /* the rank of that update */
    KG_PANEL_ROWS = 32,            /* for each group of a column kernel */
    KG_CHOLESKY_BLOCK = 128,       /* columns whose panels subtract the earlier ones themselves */
    KG_BUNDLE = 8,                 /* columns that a group takes at once */
    KG_LARGEST_LEAF = 32           /* past this, merging beats rotations */
};

/* What is kept of a reflector I - tau v v', where v is 1 and then scale times its column's tail. */
enum {
    KG_BETA, /* what the column's head becomes */
    KG_TAU,
    KG_SCALE,
    KG_DIAGONAL, /* of the tridiagonal matrix */
    KG_REFLECTOR_TERMS
};

/* Group sizes: of most kernels, of kg_cholesky_panel, and of kg_tridiagonal_step. */
unsigned kg_dense_group(const kg_profile *profile);
unsigned kg_cholesky_group(const kg_profile *profile);
unsigned kg_step_group(const kg_profile *profile, kg_type type);

/* The most reflectors that kg_block_solve takes. */
unsigned kg_reflector_block(const kg_profile *profile);

/* Of the vector that kg_probe_product takes for this seed; between -1 and 1. */
double kg_probe_entry(uint32_t seed, uint32_t index);

kg_generator kg_find_largest, kg_copy_part;
kg_generator kg_symmetric_product, kg_tridiagonal_column, kg_tridiagonal_step;
kg_generator kg_bidiagonal_pass, kg_bidiagonal_column;
kg_generator kg_qr_step, kg_block_solve;
kg_generator kg_cholesky_panel;
kg_generator kg_rotate;
kg_generator kg_probe_product;
kg_generator kg_secular_roots, kg_secular_weights, kg_secular_norms, kg_secular_vectors;

#endif
