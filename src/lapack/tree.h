/* The values and vectors of the reduced matrix. It is cut into leaves, which rotations solve, and
 * these are merged in pairs, a level at a time. A small matrix is one leaf.
 *
 * Values need only the first and last entries of each vector. So they come first, and are the same
 * with or without vectors, which are then built with no wait for the host. */
#ifndef EK_LAPACK_TREE_H
#define EK_LAPACK_TREE_H

#include "src/lapack/merge.h"
#include "src/lapack/solver.h"

typedef struct ek_tree {
    size_t leaf, leaves, levels;
    bool converged;
    double *diagonal, *off;
    ek_term *terms;

    size_t list_room; /* in rotations, the leaves' ranges included */
    double *lists;    /* one for each side */

    ek_merge *merges;
    ek_mix *mixes; /* for every level */
    ek_term *secular;
    ek_root *roots;
    ek_deflated *deflated;
    size_t *secular_of;
} ek_tree;

void ek_tree_needs(ek_layout *layout);

/* NULL if the host is out of memory. */
ek_tree *ek_tree_create(const ek_layout *layout);
void ek_tree_destroy(ek_tree *tree);

/* Turns `diagonal` and `off` into the values of `terms`, in the order that the job wants. */
ekiln_status ek_tree_find_values(ek_dense *solver);

void ek_tree_write_vectors(ek_dense *solver, ek_side side, ek_matrix to);

/* ---- leaves.c ---- */

static inline double ek_epsilon(const ek_layout *layout)
{
    return layout->spec.f64 ? 0x1p-52 : 0x1p-23;
}

/* The leaves' vectors, one leaf under another. */
ek_matrix ek_leaf_vectors(const ek_dense *solver, ek_side side);

/* Fills in `terms`. Each leaf's last `off` is left, and for singular values its last `diagonal`. */
void ek_solve_leaves(ek_dense *solver);

#endif
