#include "src/lapack/host_eigh.h"

#include "src/base/numbers.h"
#include "src/lapack/implicit_qr.h"

#include <float.h>
#include <string.h>

typedef struct rotated {
    double *rows;
    size_t width;
} rotated;

static void rotate(void *user, bool left, ek_rotation r)
{
    (void)left;
    const rotated *all = user;
    double *restrict first = all->rows + r.i * all->width;
    double *restrict second = all->rows + r.j * all->width;
    for (size_t k = 0; k < all->width; k++) {
        const double x = first[k];
        first[k] = r.c * x + r.s * second[k];
        second[k] = r.c * second[k] - r.s * x;
    }
}

bool ek_eigh_tridiagonal(size_t n, double *diagonal, double *off, double epsilon, double *rows,
                         size_t width)
{
    return ek_chase_tridiagonal(
        &(ek_chase){n, diagonal, off, 4 * epsilon, false, rotate, &(rotated){rows, width}});
}

/* Overwrites x with the v for which I - v v' maps x onto its first axis, and returns that image. */
static double make_reflector(double *x, size_t length)
{
    const double tail = ek_dot(x + 1, x + 1, length - 1);
    const double head = x[0];
    if (tail < DBL_MIN / DBL_EPSILON) {
        memset(x, 0, length * sizeof *x);
        return head;
    }
    const double image = -copysign(sqrt(head * head + tail), head);
    const double scale = 1 / sqrt(image * (image - head));
    x[0] -= image;
    for (size_t i = 0; i < length; i++)
        x[i] *= scale;
    return image;
}

/* Leaves each reflector to the right of its row's diagonal entry. The result is in reverse order,
 * since a cluster leaves its small couplings last, and QL converges fastest with those first. */
static void tridiagonalise(size_t n, double *a, double *diagonal, double *off, double *restrict w)
{
    for (size_t k = 0; k + 1 < n; k++) {
        const size_t length = n - k - 1;
        double *v = a + k * n + k + 1;
        off[length - 1] = make_reflector(v, length);
        for (size_t i = 0; i < length; i++)
            w[i] = ek_dot(v + (i + 1) * n, v, length);
        const double along = ek_dot(w, v, length) / 2;
        for (size_t i = 0; i < length; i++)
            w[i] -= along * v[i];
        for (size_t i = 0; i < length; i++) {
            double *restrict row = v + (i + 1) * n;
            const double vi = v[i];
            for (size_t j = 0; j < length; j++)
                row[j] -= vi * w[j] + w[i] * v[j];
        }
    }
    for (size_t k = 0; k < n; k++)
        diagonal[n - 1 - k] = a[k * n + k];
}

bool ek_eigh_host(size_t n, double *a, double *values, double *vectors, double *work)
{
    tridiagonalise(n, a, values, work, work + n);
    memset(vectors, 0, n * n * sizeof *vectors);
    for (size_t i = 0; i < n; i++) {
        double *restrict row = vectors + (n - 1 - i) * n;
        row[i] = 1;
        for (size_t k = i; k-- > 0;) {
            const double *v = a + k * n;
            const double along = ek_dot(row + k + 1, v + k + 1, n - k - 1);
            for (size_t j = k + 1; j < n; j++)
                row[j] -= along * v[j];
        }
    }
    return ek_eigh_tridiagonal(n, values, work, DBL_EPSILON, vectors, n);
}
