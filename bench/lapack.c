#include "bench/bench.h"
#include "bench/peers.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

typedef struct lapack_job {
    int n;
    size_t bytes;
    void *input, *vectors, *values, *result;
} lapack_job;

static void restore(void *user)
{
    lapack_job *job = user;
    memcpy(job->vectors, job->input, job->bytes);
}

#define DEFINE_PROJECTION(prefix, real)                                                            \
    static void prefix##project(void *user)                                                        \
    {                                                                                              \
        lapack_job *job = user;                                                                    \
        const int n = job->n;                                                                      \
        REQUIRE(!LAPACKE_##prefix##syevd(LAPACK_COL_MAJOR, 'V', 'L', n, job->vectors, n,           \
                                         job->values));                                            \
        const real *values = job->values;                                                          \
        int first = n;                                                                             \
        while (first > 0 && values[first - 1] > 0) {                                               \
            first--;                                                                               \
            cblas_##prefix##scal(n, (real)sqrt((double)values[first]),                             \
                                 (real *)job->vectors + (size_t)first * n, 1);                     \
        }                                                                                          \
        cblas_##prefix##syrk(CblasColMajor, CblasLower, CblasNoTrans, n, n - first, 1,             \
                             (real *)job->vectors + (size_t)first * n, n, 0, job->result, n);      \
    }

DEFINE_PROJECTION(s, float)
DEFINE_PROJECTION(d, double)

double *full_from_lower(void *lower, size_t n, bool f64)
{
    double *full = widened_copy(lower, n * n, f64);
    for (size_t col = 0; col < n; col++)
        for (size_t row = col + 1; row < n; row++)
            full[row * n + col] = full[col * n + row];
    free(lower);
    return full;
}

double lapack_projection(const double *a, size_t n, bool f64, double **result)
{
    lapack_job job = {
        (int)n,         n * n * (f64 ? 8 : 4), typed_copy(a, n * n, f64), new_doubles(n * n),
        new_doubles(n), new_doubles(n * n)};
    const double ms = median_ms(restore, f64 ? dproject : sproject, &job);
    *result = full_from_lower(job.result, n, f64);
    free(job.input);
    free(job.vectors);
    free(job.values);
    return ms;
}
