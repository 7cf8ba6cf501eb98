#include "src/ops/psd/shortcut.h"

#include "src/blas/general.h"
#include "src/lapack/host_eigh.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPARE_PROBES = 8 /* if fewer are left over, some of the range may have been missed */
};

/* A squared sign this small may be rounding's. It is left alone, so that it cannot prove A
 * definite. */
static const double DOUBTFUL_SQUARE = 1e-13;

typedef struct workspace {
    ek_stream *stream;
    size_t order;
    ek_matrix sign, sets[3]; /* of vectors, in rows */
    double scale;            /* of the sign */
    cl_mem small;
    double *gram, *weights, *values; /* on the host; two squares, and three rows */
} workspace;

static void multiply(const workspace *w, size_t rows, size_t columns, size_t depth, double alpha,
                     ek_matrix a, ek_matrix b, double beta, ek_matrix c)
{
    ek_multiply_general(w->stream, &(ek_gemm){true, rows, columns, depth, 1, a, b, c, alpha, beta});
}

/* to = weight * from * S + keep * to */
static void apply_sign(const workspace *w, size_t count, double weight, size_t from, double keep,
                       size_t to)
{
    multiply(w, count, w->order, w->order, weight / w->scale, w->sets[from], w->sign, keep,
             w->sets[to]);
}

/* False if it is not finite, as after a filter that diverged. */
static bool read_gram(const workspace *w, size_t count, size_t left, size_t right)
{
    multiply(w, count, count, w->order, 1, w->sets[left], ek_transposed(w->sets[right]), 0,
             (ek_matrix){w->small, 0, count, 1});
    ek_read_reals(w->stream, w->small, true, count * count, w->gram);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            w->gram[i * count + j] = w->gram[j * count + i] =
                (w->gram[i * count + j] + w->gram[j * count + i]) / 2;
    return isfinite(ek_dot(w->gram, w->gram, count * count));
}

static void recombine(const workspace *w, size_t count, const double *weights, size_t from_count,
                      size_t from, size_t to)
{
    ek_write_reals(w->stream, w->small, true, count * from_count, weights);
    multiply(w, count, w->order, from_count, 1, (ek_matrix){w->small, 0, from_count, 1},
             w->sets[from], 0, w->sets[to]);
}

static void subtract(double *restrict row, double weight, const double *restrict other,
                     size_t length)
{
    for (size_t i = 0; i < length; i++)
        row[i] -= weight * other[i];
}

static void swap_rows(double *rows, size_t first, size_t second, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const double kept = rows[first * length + i];
        rows[first * length + i] = rows[second * length + i];
        rows[second * length + i] = kept;
    }
}

/* Gram-Schmidt in the Gram matrix's product, the longest vector first, until no squared length is
 * above `least`. The first rows of the weights become the combinations. Returns how many. */
static size_t orthonormalise(const workspace *w, size_t count, double least)
{
    double *weights = memset(w->weights, 0, count * count * sizeof *weights);
    for (size_t i = 0; i < count; i++)
        weights[i * count + i] = 1;
    for (size_t rank = 0; rank < count; rank++) {
        /* Row i of `gram` is kept as the Gram matrix times row i of the weights. */
        size_t longest = rank;
        double square = 0;
        for (size_t i = rank; i < count; i++) {
            const double own = ek_dot(w->gram + i * count, weights + i * count, count);
            longest = own > square ? i : longest;
            square = fmax(square, own);
        }
        if (square <= least)
            return rank;
        swap_rows(w->gram, rank, longest, count);
        swap_rows(weights, rank, longest, count);
        const double *image = w->gram + rank * count;
        double *chosen = weights + rank * count;
        for (size_t i = rank + 1; i < count; i++) {
            const double along = ek_dot(w->gram + i * count, chosen, count) / square;
            subtract(w->gram + i * count, along, image, count);
            subtract(weights + i * count, along, chosen, count);
        }
        for (size_t i = 0; i < count; i++)
            chosen[i] /= sqrt(square);
    }
    return count;
}

/* Set 2 holds an orthonormal basis, in which S gains S (1 / |S| - 1). |S| comes from S^2, whose
 * Ritz values a little of the converged vectors cannot move, whatever their signs. */
static void finish_signs(const workspace *w, size_t rank)
{
    double *gains = w->values;
    apply_sign(w, rank, 1, 2, 0, 1);
    if (!read_gram(w, rank, 1, 1) || !ek_eigh_host(rank, w->gram, gains, w->weights, gains + rank))
        return;
    for (size_t i = 0; i < rank; i++)
        gains[i] = gains[i] < DOUBTFUL_SQUARE ? 0 : 1 / sqrt(gains[i]) - 1;
    recombine(w, rank, w->weights, rank, 2, 0);
    recombine(w, rank, w->weights, rank, 1, 2);
    read_gram(w, rank, 2, 0);
    /* Between vectors whose gains differ, S holds only rounding, which the larger would magnify. */
    for (size_t i = 0; i < rank; i++)
        for (size_t j = 0; j < rank; j++)
            w->gram[i * rank + j] *= gains[i] < gains[j] ? gains[i] : gains[j];
    recombine(w, rank, w->gram, rank, 0, 1);
    multiply(w, w->order, w->order, rank, w->scale, ek_transposed(w->sets[0]), w->sets[1], 1,
             w->sign);
}

/* The images' own Gram matrix would square a condition number of 1e11. Their products with the
 * probes do not, and leave a basis that a second pass can finish. */
static bool try_shortcut(const workspace *w, const ek_shortcut *shortcut, uint64_t seed)
{
    const size_t probes = shortcut->probes;
    const ek_vectors all = {w->sets->memory, w->order, true};
    ek_fill_probes(w->stream, ek_slice(all, 0, probes), seed, 1);
    ek_copy_vectors(w->stream, all, ek_slice(all, 2 * probes, probes));
    apply_sign(w, probes, 1, 0, 0, 1);
    apply_sign(w, probes, -1, 1, 1, 2);
    if (!read_gram(w, probes, 2, 0))
        return true;
    const size_t found = orthonormalise(w, probes, shortcut->least_shortfall);
    if (found == 0 || found + SPARE_PROBES > probes)
        return found == 0;
    recombine(w, found, w->weights, probes, 2, 0);
    read_gram(w, found, 0, 0);
    const size_t rank = orthonormalise(w, found, shortcut->least_shortfall / 1e3);
    if (rank > 0) {
        recombine(w, rank, w->weights, found, 0, 2);
        finish_signs(w, rank);
    }
    return true;
}

ekiln_status ek_take_shortcut(ekiln_psd *plan, const ek_problem *problem,
                              const ek_shortcut *shortcut, const ek_packed *sign,
                              const cl_mem spare[2], bool *finished)
{
    const size_t n = kg_padded(plan->order);
    const size_t probes = shortcut->probes;
    double *host = malloc((2 * probes + 3) * probes * sizeof *host);
    if (!host)
        return EK_FAIL_HOST_MEMORY();
    workspace w = {&plan->stream, plan->order, {sign->memory, 0, n, 1}, .scale = sign->scale,
                   spare[1],      host,        host + probes * probes,  host + 2 * probes * probes};
    for (size_t i = 0; i < 3; i++)
        w.sets[i] = (ek_matrix){spare[0], i * probes * n, n, 1};
    *finished = try_shortcut(&w, shortcut, ~problem->seed);
    free(host);
    return plan->stream.status;
}
