#include "src/ops/psd/warm.h"

#include <math.h>
#include <string.h>

/* About what one more stage gains, and what a lower precision loses at the least. */
static const double STAGE_GAIN = 8;
static const double PRECISION_GAIN = 64;

bool ek_warm_resume(ek_warm *warm, ek_density *density, ek_demand *demand)
{
    const double slack =
        warm->depth ? demand->target / (warm->error * density->norm) : PRECISION_GAIN;
    if (!(slack < PRECISION_GAIN) || ek_backoff_is_due(&warm->backoff))
        return false;
    const bool eases = slack > STAGE_GAIN;
    demand->lowest = warm->precision;
    demand->min_depth = warm->depth - eases;
    for (size_t i = 0; i < EK_BINS; i++)
        density->hidden[i] = warm->hidden[i] / (eases ? STAGE_GAIN : 1);
    return true;
}

void ek_warm_keep(ek_warm *warm, const ek_design *design, double error, const ek_density *density)
{
    warm->depth = design->depth;
    warm->precision = design->precision;
    warm->error = fmax(error, design->error) / density->norm;
    memcpy(warm->hidden, density->hidden, sizeof warm->hidden);
}

ek_matrix ek_warm_reserve(ek_stream *stream, ek_warm *warm, size_t order)
{
    return ek_reserve_vectors(stream, &warm->buffer, kg_widest(stream->profile), EK_MAX_BLOCK,
                              order);
}

void ek_warm_keep_vectors(ek_stream *stream, ek_warm *warm, ek_matrix vectors)
{
    warm->vectors.rows = 0;
    if (vectors.rows == 0)
        return;
    warm->vectors = ek_slice(ek_warm_reserve(stream, warm, vectors.columns), 0, vectors.rows);
    ek_copy_vectors(stream, vectors, warm->vectors);
}
