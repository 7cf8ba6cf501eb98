/* Kernels for rebuilding a matrix from some of its eigenpairs. Both take a group for each row. */
#ifndef KG_SPECTRAL_REBUILD_H
#define KG_SPECTRAL_REBUILD_H

#include "kernelgen/core/type.h"

typedef struct kg_rebuild_spec {
    kg_type type;
} kg_rebuild_spec;

/* Multiplies each eigenvector by its value. */
kg_generator kg_weigh_vectors;

/* From rows of V' (B - S) V, where S is the part of B on one side of 0, what each adds to the
 * squared error of S. To first order, an entry counts in full if both its eigenvalues may be on
 * that side, and otherwise by the share of their distance that is. */
kg_generator kg_rebuild_error;

#endif
