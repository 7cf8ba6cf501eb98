#include "symmetry.h"

#include "message.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A pair is judged beside the smaller of its two rows, so that a large entry elsewhere hides
 * nothing. */
static bool find_asymmetry(const array *a, size_t index, double rounding, const char *path,
                           const double *row_sizes)
{
    const size_t n = a->shape[a->rank - 1];
    const size_t first = index * n * n;
    double worst = 0;
    size_t row = 0;
    size_t col = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            const double lower = array_get(a, first + i * n + j);
            const double upper = array_get(a, first + j * n + i);
            if (!isfinite(lower) || !isfinite(upper))
                return FAIL("%s: matrix %zu has a NaN or an infinity at row %zu, column %zu "
                            "(counted from 0)",
                            path, index, isfinite(lower) ? j : i, isfinite(lower) ? i : j);
            const double difference = fabs(lower - upper);
            if (difference > worst && difference > rounding * fmin(row_sizes[i], row_sizes[j])) {
                worst = difference;
                row = i;
                col = j;
            }
        }
    return row == 0 ||
           FAIL("%s: matrix %zu is not symmetric: row %zu, column %zu (counted from 0) is %.15g, "
                "and its mirror image is %.15g. "
                "Read one triangle with --uplo lower|upper, or average the two with --symmetrize",
                path, index, row, col, array_get(a, first + row * n + col),
                array_get(a, first + col * n + row));
}

static bool check_matrix(const array *a, size_t index, double rounding, const char *path)
{
    const size_t n = a->shape[a->rank - 1];
    double *row_sizes = calloc(n, sizeof *row_sizes);
    if (!row_sizes)
        return FAIL("the host is out of memory");
    for (size_t i = 0; i < n; i++)
        row_sizes[i] = array_largest(a, (index * n + i) * n, n);
    const bool symmetric = find_asymmetry(a, index, rounding, path, row_sizes);
    free(row_sizes);
    return symmetric;
}

static double rounding_of(const array *a, bool computed_in_f64)
{
    return fmax(a->rounding, 64 * (computed_in_f64 ? DBL_EPSILON : FLT_EPSILON));
}

bool check_symmetric(const array *a, bool computed_in_f64, const char *path)
{
    const size_t n = a->shape[a->rank - 1];
    for (size_t index = 0; index * n * n < a->count; index++)
        if (!check_matrix(a, index, rounding_of(a, computed_in_f64), path))
            return false;
    return true;
}

bool check_symmetric_or_spoil(array *a, bool computed_in_f64, const char *path)
{
    const size_t size = a->shape[a->rank - 1] * a->shape[a->rank - 1];
    for (size_t index = 0; index * size < a->count; index++) {
        size_t finite = 0;
        while (finite < size && isfinite(array_get(a, index * size + finite)))
            finite++;
        if (finite < size)
            array_set(a, index * size, NAN);
        else if (!check_matrix(a, index, rounding_of(a, computed_in_f64), path))
            return false;
    }
    return true;
}

void symmetrize(array *a)
{
    const size_t n = a->shape[a->rank - 1];
    for (size_t first = 0; first < a->count; first += n * n)
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < i; j++) {
                const double mean =
                    array_get(a, first + i * n + j) / 2 + array_get(a, first + j * n + i) / 2;
                array_set(a, first + i * n + j, mean);
                array_set(a, first + j * n + i, mean);
            }
}

void mirror_triangle(array *a, ekiln_triangle read)
{
    const size_t n = a->shape[a->rank - 1];
    for (size_t first = 0; first < a->count; first += n * n)
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < i; j++) {
                const size_t pair[] = {first + i * n + j, first + j * n + i};
                array_set(a, pair[read == EKILN_LOWER], array_get(a, pair[read != EKILN_LOWER]));
            }
}
