#include "src/psd/ritz.h"

#include "src/eigh/host.h"

#include <math.h>
#include <string.h>

/* Makes the rows of `whitening` orthonormal combinations of the basis, and returns how many. */
static size_t whiten(ek_ritz *ritz, size_t size, const double *gram, bool f64)
{
    /* Directions that are nearer to dependent would magnify the Gram matrix's rounding. */
    const double independent = f64 ? 1e-8 : 1e-3;
    double scales[EK_MAX_BASIS];
    double values[EK_MAX_BASIS];
    double work[2 * EK_MAX_BASIS];
    for (size_t i = 0; i < size; i++) {
        const double square = gram[i * 2 * size + i];
        scales[i] = square > (f64 ? 1e-200 : 1e-30) ? 1 / sqrt(square) : 0;
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            ritz->matrix[i * size + j] = scales[i] * gram[i * 2 * size + j] * scales[j];
    ek_eigh_host(size, ritz->matrix, values, ritz->rotation, work);

    size_t rank = 0;
    for (size_t i = 0; i < size; i++) {
        if (!(values[i] > independent))
            continue;
        const double length = sqrt(values[i]);
        for (size_t j = 0; j < size; j++)
            ritz->whitening[rank * size + j] = ritz->rotation[i * size + j] * scales[j] / length;
        rank++;
    }
    return rank;
}

/* The operator in the whitened basis. */
static void project(ek_ritz *ritz, size_t size, size_t rank, const double *gram)
{
    for (size_t r = 0; r < rank; r++) {
        double image[EK_MAX_BASIS] = {0};
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                image[j] += ritz->whitening[r * size + i] *
                            (gram[(2 * i + 1) * size + j] + gram[(2 * j + 1) * size + i]) / 2;
        for (size_t c = 0; c <= r; c++) {
            double sum = 0;
            for (size_t j = 0; j < size; j++)
                sum += image[j] * ritz->whitening[c * size + j];
            ritz->matrix[r * rank + c] = ritz->matrix[c * rank + r] = sum;
        }
    }
}

void ek_ritz_solve(ek_ritz *ritz, size_t block, const double *gram, bool f64)
{
    const size_t size = 3 * block;
    const size_t rank = whiten(ritz, size, gram, f64);
    project(ritz, size, rank, gram);
    double values[EK_MAX_BASIS];
    double work[2 * EK_MAX_BASIS];
    ek_eigh_host(rank, ritz->matrix, values, ritz->rotation, work);

    memset(ritz->values, 0, sizeof ritz->values);
    memset(ritz->vectors, 0, sizeof ritz->vectors);
    bool taken[EK_MAX_BASIS] = {0};
    for (size_t k = 0; k < block && k < rank; k++) {
        size_t best = 0;
        for (size_t i = 1; i < rank; i++)
            if (taken[best] || (!taken[i] && fabs(values[i]) > fabs(values[best])))
                best = i;
        taken[best] = true;
        ritz->values[k] = values[best];
        for (size_t r = 0; r < rank; r++)
            for (size_t j = 0; j < size; j++)
                ritz->vectors[k][j] +=
                    ritz->rotation[best * rank + r] * ritz->whitening[r * size + j];
    }
}
