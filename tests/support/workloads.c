#include "tests/support/workloads.h"

#include "tests/support/matrices.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

enum {
    FACTORS = 40,
    DIMENSIONS = 8
};

static double *gaussians(size_t count, uint64_t *seed)
{
    double *x = new_doubles(count);
    for (size_t i = 0; i < count; i++)
        x[i] = gaussian(seed);
    return x;
}

/* x' x, for a row-major x with n columns. */
static double *gram_of(const double *x, size_t rows, size_t n)
{
    double *gram = new_doubles(n * n);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)n, (int)rows, 1, x, (int)n, 0, gram,
                (int)n);
    mirror_lower(gram, n);
    return gram;
}

/* Of a factor model with 30% of its entries missing. Each second moment is taken over the samples
 * that have both variables. There are 1500 samples at order 4096. */
static double *pairwise_correlation(size_t n)
{
    const size_t samples = 1500 * n / 4096;
    uint64_t seed = 1;
    double *scores = gaussians(samples * FACTORS, &seed), *loadings = gaussians(FACTORS * n, &seed);
    double *x = gaussians(samples * n, &seed), *present = new_doubles(samples * n);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)samples, (int)n, FACTORS, 0.15,
                scores, FACTORS, loadings, (int)n, 1, x, (int)n);
    for (size_t sample = 0; sample < samples; sample++) {
        const double common = 0.6 * gaussian(&seed);
        for (size_t i = sample * n; i < (sample + 1) * n; i++) {
            present[i] = uniform(&seed) >= 0.3;
            x[i] = present[i] * (x[i] + common);
        }
    }
    double *a = gram_of(x, samples, n), *counts = gram_of(present, samples, n);
    for (size_t i = 0; i < n; i++)
        x[i] = sqrt(a[i * (n + 1)] / counts[i * (n + 1)]);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            a[i * n + j] = i == j ? 1 : a[i * n + j] / fmax(1, counts[i * n + j]) / (x[i] * x[j]);
    double *owned[] = {scores, loadings, x, present, counts};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    return a;
}

static double *products_of_points(size_t n, uint64_t *seed)
{
    double *points = gaussians(DIMENSIONS * n, seed);
    double *products = gram_of(points, DIMENSIONS, n);
    free(points);
    return products;
}

static double *sigmoid_kernel(size_t n)
{
    uint64_t seed = 2;
    double *a = products_of_points(n, &seed);
    for (size_t i = 0; i < n * n; i++)
        a[i] = tanh(0.3 * a[i] - 0.5);
    return a;
}

static double *noisy_rbf_kernel(size_t n)
{
    uint64_t seed = 3;
    double *products = products_of_points(n, &seed), *a = new_doubles(n * n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            const double square =
                products[i * (n + 1)] + products[j * (n + 1)] - 2 * products[i * n + j];
            a[i * n + j] = exp(-square / 8) + 1e-3 * gaussian(&seed) * (i == j ? 1 : sqrt(0.5));
        }
    mirror_lower(a, n);
    free(products);
    return a;
}

static double *power_law(size_t n)
{
    double *values = new_doubles(n);
    for (size_t k = 1; k <= n; k++)
        values[k - 1] = (k % 2 ? -1 : 1) / (double)k;
    double *a = matrix_with_spectrum(n, values, 4);
    free(values);
    return a;
}

const workload_kind WORKLOADS[WORKLOAD_KINDS] = {{"Pairwise correlation", pairwise_correlation},
                                                 {"Sigmoid kernel", sigmoid_kernel},
                                                 {"Noisy RBF kernel", noisy_rbf_kernel},
                                                 {"Power law", power_law}};
