/* Kernels for C = alpha * A * B + beta * D + gamma * I, where all four are symmetric and C is none
 * of the others. They compute the lower blocks and mirror them, so that C is exactly symmetric.
 *
 * All take the same arguments, with a list of jobs. A job is a block of C, packed as
 * row << 16 | column << 1 | wide, counted in KG_BLOCKs. A wide job covers the next column too.
 * Job numbers past the end of the list go on to the next matrices of a batch, which lie end to end.
 */
#ifndef KG_GEMM_PACKED_H
#define KG_GEMM_PACKED_H

#include "kernelgen/gemm/storage.h"

typedef struct kg_product_spec {
    kg_storage storage;
    unsigned geometry; /* of the portable kernel; 0 is the default */
} kg_product_spec;

/* Matrix units truncate, so sums of split halves and of singles restart after this many terms. */
enum {
    KG_RESTART_TERMS = 256
};

/* Portable. It takes kg_tiled_parts groups for each job. */
kg_generator kg_tiled_product;
unsigned kg_tiled_parts(const kg_profile *profile, const kg_product_spec *spec);

/* A group's tile, and its loop as pipeline.h describes it. */
typedef struct kg_tiled_geometry {
    unsigned side, depth, buffers, prefetches, staggered;
} kg_tiled_geometry;

enum {
    KG_TILED_GEOMETRIES = 8
};

/* The default stands in for one that the device has no room for. */
kg_tiled_geometry kg_tiled_geometry_of(const kg_profile *profile, const kg_product_spec *spec);

/* On matrix instructions that a sub-group issues, where kg_mma_for finds one. It takes a group
 * for each job. */
kg_generator kg_mma_product;

/* On Hopper's wgmma, for half and split. Any number of groups share the jobs, and those in half
 * may be wide. */
kg_generator kg_wgmma_product;

/* For a C whose lower blocks already hold A * B. It takes four groups for each job. */
kg_generator kg_finish_product;

#endif
