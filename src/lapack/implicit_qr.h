/* Implicit QL and QR on the host, for small tridiagonal and bidiagonal matrices (Golub and Van
 * Loan, "Matrix Computations", 8.3 and 8.6). Only the two diagonals are worked on here: rotations
 * are handed over, for the caller to apply. */
#ifndef EK_LAPACK_IMPLICIT_QR_H
#define EK_LAPACK_IMPLICIT_QR_H

#include <stdbool.h>
#include <stddef.h>

/* Column i becomes c x_i + s x_j, and then column j becomes c x_j - s x_i, from the old values. */
typedef struct ek_rotation {
    double c, s;
    size_t i, j;
} ek_rotation;

typedef struct ek_chase {
    size_t order;
    double *diagonal; /* becomes the values, sorted */
    double *off;      /* off[i] joins i and i + 1, and is destroyed */
    double epsilon;
    bool descending;
    void (*rotate)(void *user, bool left, ek_rotation rotation);
    void *user;
} ek_chase;

/* Both return false if they reached the limit of sweeps. Entries should be at most about 1e100. */
bool ek_chase_tridiagonal(const ek_chase *chase);

/* Of an upper bidiagonal matrix. If its last row is zero and values ascend, that row's unit vector
 * becomes the first left vector. */
bool ek_chase_bidiagonal(const ek_chase *chase);

#endif
