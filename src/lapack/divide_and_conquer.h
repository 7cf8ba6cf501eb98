/* The values and vectors of a tridiagonal or bidiagonal matrix by divide and conquer, as LAPACK's
 * stedc and bdsdc (Cuppen, 1981; Gu and Eisenstat, 1995). It is cut into leaves, which rotations
 * solve, and these are merged in pairs, a level at a time. A small matrix is one leaf.
 *
 * Values need only the first and last entries of each vector. So they come first, and are the same
 * with or without vectors, which are then built with no wait for the host. */
#ifndef EK_LAPACK_DIVIDE_AND_CONQUER_H
#define EK_LAPACK_DIVIDE_AND_CONQUER_H

#include "src/lapack/tree.h"

/* Also shapes the tree. */
void ek_tree_needs(ek_needs *needs, ek_tree *tree);

/* Does nothing to a tree that has its memory. Free it even after a failure. */
ekiln_status ek_tree_allocate(ek_tree *tree);
void ek_tree_free(ek_tree *tree);

/* Turns `diagonal` and `off` into the values of `terms`. Eigenvalues ascend, and singular values
 * descend. */
ekiln_status ek_tree_find_values(ek_lapack *work, ek_tree *tree);

void ek_tree_write_vectors(ek_lapack *work, const ek_tree *tree, ek_side side, ek_matrix to);

#endif
