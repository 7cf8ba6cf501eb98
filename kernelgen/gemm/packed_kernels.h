/* Kernels for a product of packed operands, X Y'. Each is a main loop and one of the epilogues of
 * epilogue.h, which sets its arguments.
 *
 * A launch takes a range of tiles. A tile is a block of C, named as row << 16 | column << 1 | wide
 * and counted in KG_BLOCKs. A wide one covers the next column too. */
#ifndef KG_GEMM_PACKED_KERNELS_H
#define KG_GEMM_PACKED_KERNELS_H

#include "kernelgen/gemm/storage.h"

typedef enum kg_epilogue_kind {
    /* C = alpha X Y' + beta D + gamma I, where all four are symmetric and in one format, and C is
     * none of the others. The lower tiles are listed and mirrored, so that C is exactly symmetric.
     * Numbers past the end of the list go on to the next matrices of a batch, which lie end to end.
     * For a Gram matrix, X and Y may have any number of columns.
     *
     * Compact real forms come one at a time, with the orders of their complex matrices as
     * arguments. The loop multiplies only their even or their odd columns, which is half the work,
     * and the four sums of a 2 x 2 block make one complex entry. */
    KG_MIRRORED,
    /* C = alpha X Y' and its transpose, both packed, so that the next product can take either as it
     * is. All tiles are listed, and a batch goes as above. */
    KG_PAIRED,
    /* C = alpha X Y' + beta C, for one strided row-major C. Y has a multiple of 2 KG_BLOCK rows. */
    KG_FULL,
    /* The same for the listed tiles alone, which cover the lower triangle of a symmetric C. */
    KG_LOWER
} kg_epilogue_kind;

typedef struct kg_packed_spec {
    kg_format format;
    kg_epilogue_kind epilogue;
    unsigned geometry; /* of kg_packed_fma; 0 is the default */
} kg_packed_spec;

/* Matrix units truncate, so sums of split halves and of singles restart after this many terms. */
enum {
    KG_RESTART_TERMS = 256
};

/* Portable, and only mirrored. It takes kg_fma_parts groups for each tile. */
kg_generator kg_packed_fma;
unsigned kg_fma_parts(const kg_profile *profile, const kg_packed_spec *spec);

/* A group's tile, and its loop as pipeline.h describes it. */
typedef struct kg_fma_geometry {
    unsigned side, depth, buffers, prefetches, staggered;
} kg_fma_geometry;

enum {
    KG_FMA_GEOMETRIES = 10
};

extern const char *const KG_FMA_GEOMETRY_NAMES[KG_FMA_GEOMETRIES + 1];

/* The default stands in for one that the device has no room for. */
kg_fma_geometry kg_fma_geometry_of(const kg_profile *profile, const kg_packed_spec *spec);

/* On the profile's matrix instruction for the type. It takes a group for each tile. */
kg_generator kg_packed_mma;

/* On wgmma, for types of 16 bits. Any number of groups share the tiles, which may be wide unless
 * they are split. */
kg_generator kg_packed_wgmma;

/* The mirrored epilogue alone, for a C whose lower blocks already hold X Y'. It takes four groups
 * for each tile. */
kg_generator kg_finish_product;

#endif
