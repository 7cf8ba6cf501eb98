#include "src/spectral/ritz.h"

#include "src/base/numbers.h"
#include "src/lapack/host_eigh.h"

#include <math.h>
#include <string.h>

/* Takes from `row` its parts along the first `rank` rows, and returns its squared length. */
static double orthogonalise(double *row, const double *rows, size_t rank, size_t size,
                            const double *gram)
{
    for (int pass = 0;; pass++) {
        double image[EK_MAX_BASIS] = {0};
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                image[j] += row[i] * gram[2 * i * size + j];
        if (pass == 2)
            return ek_dot(row, image, size);
        for (const double *other = rows; other < rows + rank * size; other += size) {
            const double along = ek_dot(other, image, size);
            for (size_t j = 0; j < size; j++)
                row[j] -= along * other[j];
        }
    }
}

/* Makes the rows of `whitening` orthonormal combinations of the basis, and returns how many.
 * Vectors are taken or dropped whole and in order, so the iterates always stay in the span. */
static size_t whiten(ek_ritz *ritz, size_t size, const double *gram, kg_type type)
{
    /* More cancellation than this would magnify the Gram matrix's rounding. */
    const double independent = type == KG_F64 ? 1e-5 : 1e-3;
    size_t rank = 0;
    for (size_t i = 0; i < size; i++) {
        double *row = memset(ritz->whitening + rank * size, 0, size * sizeof *row);
        row[i] = 1;
        const double square = orthogonalise(row, ritz->whitening, rank, size, gram);
        double uncancelled = 0;
        for (size_t j = 0; j < size; j++)
            uncancelled += row[j] * row[j] * gram[(2 * size + 1) * j];
        if (!(square > independent * uncancelled && square > (type == KG_F64 ? 1e-200 : 1e-30)))
            continue;
        const double length = sqrt(square);
        for (size_t j = 0; j < size; j++)
            row[j] /= length;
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
        for (size_t c = 0; c <= r; c++)
            ritz->matrix[r * rank + c] = ritz->matrix[c * rank + r] =
                ek_dot(image, ritz->whitening + c * size, size);
    }
}

void ek_ritz_solve(ek_ritz *ritz, size_t block, const double *gram, kg_type type)
{
    const size_t size = 3 * block;
    const size_t rank = whiten(ritz, size, gram, type);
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
