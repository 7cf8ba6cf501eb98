#include "src/lapack/host_eigh.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SWEEPS_PER_VALUE = 30
};

static void rotate(double *restrict upper, double *restrict lower, size_t width, double c, double s)
{
    for (size_t k = 0; k < width; k++) {
        const double x = upper[k];
        upper[k] = c * x + s * lower[k];
        lower[k] = c * lower[k] - s * x;
    }
}

/* One implicit QR step with Wilkinson's shift, on the unreduced part from `first` to `last`. */
static void chase_bulge(double *d, double *e, size_t first, size_t last, double *rows, size_t width)
{
    const double half_gap = (d[last - 1] - d[last]) / 2;
    const double coupling = e[last - 1] * e[last - 1];
    const double shift =
        d[last] - coupling / (half_gap + copysign(sqrt(half_gap * half_gap + coupling), half_gap));
    double x = d[first] - shift;
    double bulge = e[first];
    for (size_t i = first; i < last; i++) {
        const double length = sqrt(x * x + bulge * bulge);
        const double c = length > 0 ? x / length : 1;
        const double s = length > 0 ? bulge / length : 0;
        if (i > first)
            e[i - 1] = length;
        const double twist = s * (d[i + 1] - d[i]) + 2 * c * e[i];
        d[i] += s * twist;
        d[i + 1] -= s * twist;
        x = e[i] = c * twist - e[i];
        if (i + 1 < last) {
            bulge = s * e[i + 1];
            e[i + 1] *= c;
        }
        rotate(rows + i * width, rows + (i + 1) * width, width, c, s);
    }
}

bool ek_eigh_tridiagonal(size_t n, double *diagonal, double *off, double *rows, size_t width)
{
    double norm = 0;
    for (size_t i = 0; i < n; i++)
        norm = fmax(norm, fabs(diagonal[i]) + (i + 1 < n ? fabs(off[i]) : 0));
    const double negligible = DBL_EPSILON / 2 * norm;

    size_t sweeps_left = SWEEPS_PER_VALUE * n;
    for (size_t last = n ? n - 1 : 0; last > 0;) {
        size_t first = last;
        while (first > 0 && fabs(off[first - 1]) > negligible)
            first--;
        if (first == last)
            last--;
        else if (sweeps_left-- == 0)
            return false;
        else
            chase_bulge(diagonal, off, first, last, rows, width);
    }
    return true;
}

double ek_dot(const double *x, const double *y, size_t length)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= length; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += x[i + lane] * y[i + lane];
    for (; i < length; i++)
        sums[0] += x[i] * y[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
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

/* Leaves each reflector to the right of its row's diagonal entry. */
static void tridiagonalise(size_t n, double *a, double *diagonal, double *off, double *restrict w)
{
    for (size_t k = 0; k + 1 < n; k++) {
        const size_t length = n - k - 1;
        double *v = a + k * n + k + 1;
        off[k] = make_reflector(v, length);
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
        diagonal[k] = a[k * n + k];
}

bool ek_eigh_host(size_t n, double *a, double *values, double *vectors, double *work)
{
    tridiagonalise(n, a, values, work, work + n);
    memset(vectors, 0, n * n * sizeof *vectors);
    for (size_t i = 0; i < n; i++) {
        double *restrict row = vectors + i * n;
        row[i] = 1;
        for (size_t k = i; k-- > 0;) {
            const double *v = a + k * n;
            const double along = ek_dot(row + k + 1, v + k + 1, n - k - 1);
            for (size_t j = k + 1; j < n; j++)
                row[j] -= along * v[j];
        }
    }
    return ek_eigh_tridiagonal(n, values, work, vectors, n);
}
