#include "bench/bench.h"
#include "bench/peers.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

typedef struct lapack_run {
    int n;
    bool f64;
    void *input, *vectors, *values, *result, *work, *indices;
    double exponent;
} lapack_run;

static void restore(void *user)
{
    lapack_run *problem = user;
    memcpy(problem->vectors, problem->input,
           (size_t)problem->n * problem->n * (problem->f64 ? 8 : 4));
}

/* We size the workspace, because ssyevd reports it as a float, which rounds down at large orders.
 */
static int work_length(int n)
{
    return 2 * n * n + 128 * n + 1;
}

static void project(void *user)
{
    lapack_run *problem = user;
    const int n = problem->n;
    REQUIRE(!(problem->f64 ? LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, problem->vectors, n,
                                                 problem->values, problem->work, work_length(n),
                                                 problem->indices, 5 * n + 3)
                           : LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, problem->vectors, n,
                                                 problem->values, problem->work, work_length(n),
                                                 problem->indices, 5 * n + 3)));
    int k = 0;
    if (problem->f64) {
        double *v = (double *)problem->vectors + (size_t)n * n;
        const double *values = problem->values;
        for (int i = n - 1; i >= 0 && values[i] > 0; i--, k++)
            cblas_dscal(n, pow(values[i], problem->exponent / 2), v -= n, 1);
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, k, 1, v, n, 0, problem->result, n);
    } else {
        float *v = (float *)problem->vectors + (size_t)n * n;
        const float *values = problem->values;
        for (int i = n - 1; i >= 0 && values[i] > 0; i--, k++)
            cblas_sscal(n, (float)pow(values[i], problem->exponent / 2), v -= n, 1);
        cblas_ssyrk(CblasColMajor, CblasLower, CblasNoTrans, n, k, 1, v, n, 0, problem->result, n);
    }
}

double *full_from_lower(void *lower, size_t n, bool f64)
{
    double *full = widened_copy(lower, n * n, f64);
    for (size_t col = 0; col < n; col++)
        for (size_t row = col + 1; row < n; row++)
            full[row * n + col] = full[col * n + row];
    free(lower);
    return full;
}

double lapack_power(stopwatch *timer, const double *a, size_t n, bool f64, double exponent,
                    double **result)
{
    lapack_run problem = {(int)n,
                          f64,
                          typed_copy(a, n * n, f64),
                          new_doubles(n * n),
                          new_doubles(n),
                          new_doubles(n * n),
                          new_doubles((size_t)work_length((int)n)),
                          new_doubles(5 * n + 3),
                          exponent};
    const double ms = timer(restore, project, &problem);
    *result = full_from_lower(problem.result, n, f64);
    free(problem.input);
    free(problem.vectors);
    free(problem.values);
    free(problem.work);
    free(problem.indices);
    return ms;
}
