/* Symmetric eigenproblems on the host, for Ritz problems, as LAPACK's syev. Entries must be finite,
 * and scaled so that their squares neither overflow nor vanish. */
#ifndef EK_LAPACK_HOST_EIGH_H
#define EK_LAPACK_HOST_EIGH_H

#include <stdbool.h>
#include <stddef.h>

/* Turns `diagonal` into eigenvalues, ascending. off[i] joins i and i + 1, has n entries, and is
 * destroyed. The n rows of `rows`, each `width` long, are rotated along: columns of the identity
 * become those components of the eigenvectors. False if it did not converge. */
bool ek_eigh_tridiagonal(size_t n, double *diagonal, double *off, double epsilon, double *rows,
                         size_t width);

/* Destroys the full matrix `a`. Row i of `vectors` belongs to values[i], which ascend. `work` holds
 * 2 n numbers. False if it did not converge. */
bool ek_eigh_host(size_t n, double *a, double *values, double *vectors, double *work);

#endif
