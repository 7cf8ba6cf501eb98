/* The leaves of divide and conquer. */
#ifndef EK_LAPACK_LEAVES_H
#define EK_LAPACK_LEAVES_H

#include "src/lapack/tree.h"

/* Their vectors, one leaf under another. */
ek_matrix ek_leaf_vectors(const ek_lapack *work, const ek_tree *tree, ek_side side);

/* Fills in `terms`. Each leaf's last `off` is left, and for singular values its last `diagonal`. */
void ek_solve_leaves(ek_lapack *work, ek_tree *tree);

#endif
