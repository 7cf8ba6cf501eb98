/* The host's share of one merge of divide and conquer: deflating before the device solves the
 * secular equation, and sorting afterwards, as LAPACK's laed2 and lasd2.
 *
 * Two tridiagonal halves are joined by a change of rank one. Two bidiagonal halves are joined by
 * the last row of the first, which was left out of it: that gave the half a first singular value of
 * 0, whose left vector is that row's unit vector. */
#ifndef EK_LAPACK_MERGE_H
#define EK_LAPACK_MERGE_H

#include <stdbool.h>
#include <stddef.h>

/* The three structs that the kernels of kernelgen/lapack/secular.c share. */

/* A value, with the first and last entries of its right vector. */
typedef struct ek_term {
    double value, z, first, last;
} ek_term;

typedef struct ek_root {
    double origin, shift, z, scale, first, last, missed;
} ek_root;

/* Row i and column i of the matrix that turns the halves' vectors into the merged ones. A root's
 * column has weight * scale / gap(pole, root). A deflated one, whose shift is 0, has z * scale in
 * the rows with from <= rank < to. Both add `own` at the rank `to`. */
typedef struct ek_mix {
    struct {
        double pole, weight, rank, z;
    } row;
    struct ek_mix_column {
        double origin, shift, from, to, scale[2], own[2]; /* right, then left */
    } column;
} ek_mix;

typedef struct ek_deflated {
    ek_term term;
    struct ek_mix_column column;
} ek_deflated;

/* Each array has `size` entries. */
typedef struct ek_merge {
    size_t size, half; /* with no second half, nothing changes */
    bool singular;
    double epsilon;
    double joint[2]; /* multiply the first half's last entries and the second's first, to give z */
    ek_term *terms;  /* each half ascends; then all do */
    ek_mix *mixes;
    ek_term *secular; /* what is left to solve, scaled to about 1 */
    ek_deflated *deflated;
    size_t *secular_of;

    size_t count;   /* of `secular` */
    double squares; /* of its z */
    double unit;    /* of its values */
} ek_merge;

void ek_merge_deflate(ek_merge *merge);

/* Returns false if a root missed its tolerance. */
bool ek_merge_finish(const ek_merge *merge, const ek_root *roots);

#endif
