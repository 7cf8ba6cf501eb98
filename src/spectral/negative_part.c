#include "src/spectral/negative_part.h"

#include <math.h>

ek_negative_part ek_negative_part_of(const ek_ritz_pairs *pairs, size_t count)
{
    const double *values = pairs->values;
    ek_negative_part part = {0};
    double residuals = 0, overlaps = 0, leaks = 0;
    for (size_t i = 0; i < count; i++) {
        const double square = values[i] * values[i];
        if (values[i] < 0) {
            part.rank++;
            part.norm += square;
            part.trace += values[i];
        }
        if (i == part.counted && (values[i] <= 0 || pairs->residuals[i] > square)) {
            part.counted++;
            residuals += pairs->residuals[i];
            overlaps += square * pairs->overlaps[i];
        } else {
            leaks += pairs->residuals[i] / square;
        }
    }
    part.edge = ek_block_edge(pairs, part.counted, count);
    part.norm = sqrt(part.norm);
    /* Making the vectors orthonormal would move both the part and its residual. */
    part.error = sqrt(2 * residuals) + (1 + sqrt(2)) * sqrt(overlaps);
    part.exposure = 1 / (1 + leaks);
    return part;
}

static double rate_at_zero(const ek_subspace *s)
{
    return acosh(s->centre / s->half_width);
}

/* The growth that stands out, with room to spare, from what the damped interval leaves of a probe.
 */
static double probing_degree(const ek_subspace *s, double exposure)
{
    const double square =
        2 * (double)s->matrix.rows * EK_CHECK_PROBES / (EK_LEAST_CHI_SQUARED * exposure);
    return ceil(acosh(sqrt(square)) / rate_at_zero(s));
}

ekiln_status ek_nothing_is_hidden(ek_subspace *s, const ek_negative_part *part, uint64_t seed,
                                  unsigned most_degree, bool *proved)
{
    ek_spectral *work = s->work;
    /* The counted pairs move to the middle of the damped interval. */
    ek_subspace_rebuild(s, part->counted, s->centre, -1, 1, ek_as_strided(s->matrix));
    const ek_matrix block = ek_block_vectors(s, 0, s->count);
    const ek_matrix pair[] = {ek_block_vectors(s, 1, EK_CHECK_PROBES),
                              ek_block_vectors(s, 2, EK_CHECK_PROBES)};
    const ek_matrix along = ek_row_major(s->small, block.type, EK_CHECK_PROBES, s->count, s->count);
    ek_fill_gaussian(work->stream, ek_slice(s->sets[1], 0, EK_CHECK_PROBES), seed);
    ek_subspace_gemm(s, &(ek_product){1, pair[0], ek_transposed(block), 0, along});
    ek_gemm(&work->blas, &(ek_product){-1, along, block, 1, pair[0]});

    /* Eigenvalues just past the block would grow too if the interval left them out. */
    s->half_width = fmax(s->half_width, s->centre - part->edge);
    const double rate = rate_at_zero(s);
    const double exposure = 1 / (1 / part->exposure + pow(part->error / s->centre, 2));
    double ratio = INFINITY, wanted = probing_degree(s, exposure);
    unsigned degree = 0;
    for (bool falls = true; falls && ratio > 1 && degree < most_degree;) {
        const unsigned done = degree;
        const double before = ratio;
        degree = (unsigned)fmin(wanted, most_degree);
        ek_chebyshev(s, pair, done, degree);
        ratio = ek_squared_distance(work, pair[degree % 2], 0, pair[degree % 2]) /
                (EK_LEAST_CHI_SQUARED * exposure * pow(cosh(degree * rate), 2));
        falls = ratio < before / 2;
        wanted = degree + fmin(degree, ceil(log(4 * ratio) / rate));
    }
    if (!work->stream->is_dry)
        ek_log(work->stream->context, EKILN_LOG_DEBUG,
               "probes of degree %u, exposure %.2f: %.1e of their limit", degree, exposure, ratio);
    /* A limit that has overflowed proves nothing. */
    *proved = ratio > 0 && ratio <= 1;
    return work->stream->status;
}
