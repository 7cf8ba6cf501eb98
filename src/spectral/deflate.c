#include "src/spectral/deflate.h"

#include <math.h>
#include <string.h>

enum {
    NORM_PROBES = 8
};

/* out[i] = keep * out[i] + factors[i] * in[i] */
static void scale_each(ek_spectral *work, ek_matrix in, const double *factors, double keep,
                       ek_matrix out)
{
    double *weights = memset(work->host_numbers, 0, in.rows * in.rows * sizeof *weights);
    for (size_t i = 0; i < in.rows; i++)
        weights[i * (in.rows + 1)] = factors[i];
    ek_write_reals(work->stream, work->numbers.memory, out.type, in.rows * in.rows, weights);
    ek_combine(work->stream, in, work->numbers.memory, keep, out);
}

static const double *read_gram(ek_spectral *work, ek_matrix set)
{
    ek_gram(work->stream, set, set, work->numbers.memory);
    ek_read_numbers(work, set.type, set.rows * set.rows);
    return work->host_numbers;
}

/* The pairs are exact for a matrix this far from B. It turns their images into residuals. */
static double backward_error(ek_spectral *work, const ek_eigenpairs *pairs)
{
    const size_t count = pairs->vectors.rows;
    scale_each(work, pairs->vectors, pairs->values, -1, pairs->images);
    double squares = 2 * ek_squared_distance(work, pairs->images, 0, pairs->images);

    const double *gram = read_gram(work, pairs->vectors);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            squares += pow((gram[i * count + j] - (i == j)) * pairs->values[i], 2);
    return sqrt(squares);
}

static double deflated_norm(ek_spectral *work, const ek_operand *b, const ek_deflation *deflation,
                            uint64_t seed)
{
    const ek_matrix probes = ek_slice(deflation->term.u, EK_MAX_BLOCK, NORM_PROBES);
    const ek_matrix images = ek_slice(probes, NORM_PROBES, NORM_PROBES);
    ek_fill_probes(work->stream, probes, seed, 1);
    ek_apply_deflated(work, b, deflation, probes, images);
    return sqrt(ek_squared_distance(work, images, 0, images) / NORM_PROBES);
}

ekiln_status ek_deflate(ek_spectral *work, const ek_operand *b, double norm,
                        const ek_search_for *wanted, ek_deflation *deflation)
{
    ek_eigenpairs pairs;
    *deflation = (ek_deflation){0};
    EK_TRY(ek_lobpcg(work, b, wanted, &pairs));
    const size_t count = pairs.vectors.rows;
    if (count == 0)
        return EKILN_OK;
    deflation->error = backward_error(work, &pairs);
    deflation->edge = pairs.next_magnitude;
    double factors[EK_MAX_BLOCK];
    for (size_t i = 0; i < count; i++) {
        deflation->moves[i] = pairs.values[i] - copysign(deflation->edge, pairs.values[i]);
        factors[i] = -deflation->moves[i];
    }
    deflation->term = (ek_low_rank){ek_slice(pairs.spare, 0, count), pairs.vectors};
    scale_each(work, deflation->term.v, factors, 0, deflation->term.u);
    deflation->norm =
        deflated_norm(work, b, deflation, wanted->seed) + kg_epsilon(pairs.vectors.type) * norm;
    return work->stream->status;
}

void ek_apply_deflated(ek_spectral *work, const ek_operand *b, const ek_deflation *deflation,
                       ek_matrix in, ek_matrix out)
{
    ek_apply_operand(work->stream, b, in, out);
    if (deflation->term.v.rows) {
        ek_gram(work->stream, deflation->term.v, in, work->numbers.memory);
        ek_combine(work->stream, deflation->term.u, work->numbers.memory, 1, out);
    }
}

void ek_deflation_restore_parts(const ek_deflation *deflation, ek_parts *parts)
{
    double largest = 0;
    for (size_t i = 0; i < deflation->term.v.rows; i++) {
        const double move = fabs(deflation->moves[i]);
        double *norm = deflation->moves[i] > 0 ? &parts->positive_norm : &parts->negative_norm;
        *norm = sqrt(*norm * *norm + move * (move + 2 * deflation->edge));
        parts->positive_trace += fmax(0, deflation->moves[i]);
        largest = fmax(largest, deflation->moves[i]);
    }
    parts->largest_diagonal += largest;
}

ek_low_rank ek_deflation_closing_term(ek_spectral *work, const ek_deflation *deflation)
{
    double factors[EK_MAX_BLOCK];
    for (size_t i = 0; i < deflation->term.v.rows; i++)
        factors[i] = fabs(deflation->moves[i]) / 2;
    if (deflation->term.v.rows)
        scale_each(work, deflation->term.v, factors, 0, deflation->term.u);
    return deflation->term;
}
