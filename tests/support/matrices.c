#include "tests/support/matrices.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double *new_doubles(size_t count)
{
    double *memory = calloc(count + 1, sizeof *memory);
    if (!memory)
        abort();
    return memory;
}

double uniform(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return (double)((x ^ x >> 31) >> 11) * 0x1p-53;
}

double gaussian(uint64_t *state)
{
    const double radius = sqrt(-2 * log(1 - uniform(state)));
    return radius * cos(2 * M_PI * uniform(state));
}

void mirror_lower(double *a, size_t n)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            a[j * n + i] = a[i * n + j];
}

double *gaussian_matrix(size_t n, uint64_t seed)
{
    double *a = new_doubles(n * n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            a[i * n + j] = gaussian(&seed) / sqrt((i == j ? 2.0 : 4.0) * (double)n);
    mirror_lower(a, n);
    return a;
}

void plant_outliers(double *a, size_t n, size_t count, double size, uint64_t seed)
{
    double *v = new_doubles(n);
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < n; i++)
            v[i] = gaussian(&seed);
        const double weight = (k % 2 ? -size : size) / cblas_ddot((int)n, v, 1, v, 1);
        cblas_dsyr(CblasRowMajor, CblasLower, (int)n, weight, v, 1, a, (int)n);
    }
    mirror_lower(a, n);
    free(v);
}

/* The sum of values[k] v v' over the rows v of `vectors`. */
static double *rebuild(size_t n, const double *values, const double *vectors)
{
    double *scaled = new_doubles(n * n);
    double *a = new_doubles(n * n);
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i < n; i++)
            scaled[k * n + i] = values[k] * vectors[k * n + i];
    const int m = (int)n;
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, m, m, m, 1, vectors, m, scaled, m, 0, a,
                m);
    mirror_lower(a, n);
    free(scaled);
    return a;
}

double *matrix_with_spectrum(size_t n, const double *values, uint64_t seed)
{
    double *q = new_doubles(n * n);
    double *tau = new_doubles(n);
    for (size_t i = 0; i < n * n; i++)
        q[i] = gaussian(&seed);
    const int m = (int)n;
    if (LAPACKE_dgeqrf(LAPACK_COL_MAJOR, m, m, q, m, tau) ||
        LAPACKE_dorgqr(LAPACK_COL_MAJOR, m, m, m, q, m, tau))
        abort();
    double *a = rebuild(n, values, q);
    free(q);
    free(tau);
    return a;
}

void scale_matrix(double *a, size_t n, double factor)
{
    for (size_t i = 0; i < n * n; i++)
        a[i] *= factor;
}

void round_to_f32(double *a, size_t n)
{
    for (size_t i = 0; i < n * n; i++)
        a[i] = (float)a[i];
}

void *typed_copy(const double *a, size_t count, bool f64)
{
    void *copy = new_doubles(f64 ? count : (count + 1) / 2);
    if (f64)
        return memcpy(copy, a, count * sizeof *a);
    for (size_t i = 0; i < count; i++)
        ((float *)copy)[i] = (float)a[i];
    return copy;
}

double *widened_copy(const void *a, size_t count, bool f64)
{
    double *copy = new_doubles(count);
    for (size_t i = 0; i < count; i++)
        copy[i] = f64 ? ((const double *)a)[i] : ((const float *)a)[i];
    return copy;
}

double *reference_projection(const double *a, size_t n, double floor)
{
    double *vectors = typed_copy(a, n * n, true);
    double *values = new_doubles(n);
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)n, vectors, (int)n, values))
        abort();
    /* Rebuilding the smaller part keeps the reference accurate for semidefinite matrices. */
    const bool mostly_kept = values[0] + values[n - 1] > 2 * floor;
    for (size_t i = 0; i < n; i++)
        values[i] = fmax(values[i], floor) - (mostly_kept ? values[i] : 0);
    double *projection = rebuild(n, values, vectors);
    for (size_t i = 0; i < n * n && mostly_kept; i++)
        projection[i] += a[i];
    free(vectors);
    free(values);
    return projection;
}

double distance(const double *a, const double *b, size_t n)
{
    long double squares = 0;
    for (size_t i = 0; i < n * n; i++) {
        const long double difference = (long double)a[i] - (b ? b[i] : 0);
        squares += difference * difference;
    }
    return (double)sqrtl(squares);
}

double orthogonality_error(const double *q, size_t rows, size_t columns, bool of_rows)
{
    const size_t n = of_rows ? rows : columns;
    if (n == 0)
        return 0;
    double *gram = new_doubles(n * n);
    for (size_t i = 0; i < n; i++)
        gram[i * (n + 1)] = 1;
    cblas_dgemm(CblasRowMajor, of_rows ? CblasNoTrans : CblasTrans,
                of_rows ? CblasTrans : CblasNoTrans, (int)n, (int)n,
                (int)(of_rows ? columns : rows), -1, q, (int)columns, q, (int)columns, 1, gram,
                (int)n);
    const double error = cblas_dnrm2((int)(n * n), gram, 1);
    free(gram);
    return error;
}

double reconstruction_error(const double *a, size_t m, size_t n, const double *u, size_t u_columns,
                            const double *values, const double *vt)
{
    const size_t k = m < n ? m : n;
    const double norm = k ? cblas_dnrm2((int)(m * n), a, 1) : 0;
    if (norm == 0)
        return k ? cblas_dnrm2((int)k, values, 1) : 0;
    double *rest = new_doubles(m * n);
    double *scaled = new_doubles(m * k);
    for (size_t i = 0; i < m * n; i++)
        rest[i] = a[i] / norm;
    for (size_t i = 0; i < m * k; i++)
        scaled[i] = u[i / k * u_columns + i % k] * (values[i % k] / norm);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, vt ? CblasNoTrans : CblasTrans, (int)m, (int)n, (int)k,
                -1, scaled, (int)k, vt ? vt : u, (int)n, 1, rest, (int)n);
    const double error = cblas_dnrm2((int)(m * n), rest, 1);
    free(rest);
    free(scaled);
    return error;
}
