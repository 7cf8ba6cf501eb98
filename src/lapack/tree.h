/* The state of divide and conquer, which its leaves and its merges share. */
#ifndef EK_LAPACK_TREE_H
#define EK_LAPACK_TREE_H

#include "src/lapack/merge.h"
#include "src/lapack/work.h"

typedef enum ek_side {
    EK_RIGHT, /* also of eigenvectors */
    EK_LEFT,
    EK_SIDES
} ek_side;

/* The caller sets the first three fields, and the rest start zeroed. */
typedef struct ek_tree {
    size_t order;
    bool symmetric; /* tridiagonal, or else upper bidiagonal */
    bool wants[EK_SIDES];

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

#endif
