#include "src/spectral/lobpcg.h"

#include "src/spectral/lanczos.h"
#include "src/spectral/ritz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARDS = 4, /* vectors beyond the outliers */
    MAX_ITERATIONS = 60,
    MAX_STALLS = 3
};

/* The sets in a block: iterates, residuals and last steps, then the matrix times each. */
enum {
    X,
    W,
    P,
    AX,
    AW,
    AP,
    SETS
};

ek_outliers ek_find_outliers(const ek_spectrum *spectrum, size_t order, double separation)
{
    const ek_node *nodes = spectrum->nodes;
    const size_t node_count = spectrum->node_count;
    const double largest_block = fmin(EK_MAX_BLOCK, (double)order / 6);
    double counted = 0;
    size_t edge = 0;
    while (edge + 1 < node_count && (counted += nodes[edge].count) <= largest_block - GUARDS)
        edge++;

    const double cut = separation * (fabs(nodes[edge].value) + nodes[edge].spread);
    double count = 0, squares = 0, radius = cut / separation;
    for (size_t i = node_count; i-- > 0;) {
        const bool outlier = fabs(nodes[i].value) > cut;
        radius = outlier ? radius : fmax(radius, fabs(nodes[i].value));
        count += outlier ? nodes[i].count : 0;
        squares += nodes[i].count * pow(outlier ? radius : nodes[i].value, 2);
    }
    return (ek_outliers){count > 0 ? (size_t)fmin(largest_block, ceil(1.25 * count) + GUARDS) : 0,
                         cut, separation, radius, sqrt(squares)};
}

/* The weights that take a block's six sets to the first three of the next. The others come from
 * fresh products: by recurrence, their rounding would grow wherever the basis is nearly dependent.
 */
static void next_weights(const ek_ritz *ritz, size_t block, double *weights)
{
    const size_t width = AX * block;
    memset(weights, 0, SETS * block * width * sizeof *weights);
    for (size_t i = 0; i < AX * block; i++)
        for (size_t j = 0; j < block; j++) {
            double *from_basis = weights + i * width + j;
            double *from_image = from_basis + AX * block * width;
            const double weight = ritz->vectors[j][i];
            from_basis[X * block] = from_image[W * block] = weight;
            from_basis[P * block] = i < block ? 0 : weight;
            from_basis[W * block] = -weight * ritz->values[j];
        }
}

/* Counts the outliers among the Ritz values, and returns the norm of their residuals. */
static double outlier_residual(const ek_ritz *ritz, const ek_outliers *outliers, const double *gram,
                               size_t *count)
{
    const size_t block = outliers->block;
    const double cut = fmax(outliers->cut, outliers->separation * fabs(ritz->values[block - 1]));
    double squares = 0;
    for (*count = 0; fabs(ritz->values[*count]) > cut; ++*count)
        squares += gram[(W * block + *count) * (SETS * block + 1)];
    return sqrt(squares);
}

_Static_assert((int)SETS == EK_LOBPCG_SETS, "the work sizes the blocks");

static ekiln_status iterate(ek_spectral *work, const ek_operand *b, const ek_outliers *outliers,
                            double goal, ek_ritz *ritz, ek_eigenpairs *pairs)
{
    ek_stream *stream = work->stream;
    const size_t block = outliers->block;
    const kg_type type = pairs->vectors.type;
    cl_mem numbers = ek_numbers(work, ek_deflation_numbers(work));
    double least = INFINITY;
    size_t count = 0;
    for (unsigned iteration = 0, stalls = 0;; iteration++) {
        EK_TRY(ek_stream_step(stream, "deflate", 0.1));
        const ek_matrix current = ek_slice(pairs->vectors, 0, SETS * block);
        ek_gram(stream, ek_slice(current, 0, AX * block), current, numbers);
        EK_TRY(ek_read_numbers(work, type, AX * block * current.rows));
        if (iteration > 0) {
            const size_t last_count = count;
            const double residual = outlier_residual(ritz, outliers, work->host_numbers, &count);
            ek_log(stream->context, EKILN_LOG_DEBUG,
                   "LOBPCG %u: %zu of %zu vectors, residual %.1e, goal %.1e", iteration, count,
                   block, residual, goal);
            least = count == last_count ? least : INFINITY;
            stalls = residual < 0.8 * least ? 0 : stalls + 1;
            least = fmin(least, residual);
            if (residual <= goal || stalls == MAX_STALLS || iteration == MAX_ITERATIONS)
                break;
        }
        ek_ritz_solve(ritz, block, work->host_numbers, type);
        next_weights(ritz, block, work->host_numbers);
        ek_write_reals(stream, numbers, type, current.rows * AX * block, work->host_numbers);
        const ek_matrix next = pairs->spare;
        ek_combine(stream, current, numbers, 0, ek_slice(next, 0, AX * block));
        ek_apply_operand(stream, b, ek_slice(next, 0, AX * block),
                         ek_slice(next, AX * block, AX * block));
        pairs->spare = pairs->vectors;
        pairs->vectors = next;
    }
    /* A dry run finds none, and must go on as if it had. */
    count += stream->is_dry;
    pairs->vectors.rows = count;
    pairs->images = ek_slice(pairs->vectors, AX * block, count);
    memcpy(pairs->values, ritz->values, sizeof pairs->values);
    pairs->next_magnitude = fabs(ritz->values[count]);
    return EKILN_OK;
}

ekiln_status ek_lobpcg(ek_spectral *work, const ek_operand *b, const ek_search_for *wanted,
                       ek_eigenpairs *pairs)
{
    const ek_outliers *outliers = &wanted->outliers;
    ek_stream *stream = work->stream;
    const size_t block = outliers->block;
    ek_matrix blocks[2];
    for (size_t i = 0; i < 2; i++)
        blocks[i] = ek_reserve_vectors(stream, &work->blocks[i], kg_widest(stream->profile),
                                       (size_t)SETS * EK_MAX_BLOCK, b->a.rows);
    *pairs = (ek_eigenpairs){.vectors = blocks[0], .spare = blocks[1]};

    /* Random vectors join the sketch's, which may span too little of a repeated eigenvalue. */
    ek_fill_probes(stream, ek_slice(blocks[0], 0, SETS * block), 0, 0);
    ek_fill_probes(stream, ek_slice(blocks[0], W * block, block), ~wanted->seed, 1);
    EK_TRY(ek_sketch_ritz_vectors(work, outliers->cut, ek_slice(blocks[0], X, block)));
    /* The guesses take the place of the last steps. */
    const size_t kept = wanted->guesses.rows;
    const size_t known = P * block + kg_least(kept, block);
    if (kept)
        ek_copy_vectors(stream, wanted->guesses, ek_slice(blocks[0], P * block, known - P * block));
    ek_apply_operand(stream, b, ek_slice(blocks[0], 0, known),
                     ek_slice(blocks[0], AX * block, known));

    ek_ritz *ritz = malloc(sizeof *ritz);
    const ekiln_status status =
        ritz ? iterate(work, b, outliers, wanted->goal, ritz, pairs) : EK_FAIL_HOST_MEMORY();
    free(ritz);
    return status;
}
