#include "src/ops/psd/warm.h"

#include <math.h>
#include <string.h>

/* About what one more stage gains, and what a lower precision loses at the least. */
static const double STAGE_GAIN = 8;
static const double PRECISION_GAIN = 64;

void ek_warm_forget(ek_warm *warm)
{
    *warm = (ek_warm){.buffer = warm->buffer, .tracked.buffer = warm->tracked.buffer};
}

void ek_warm_count(ek_warm *warm, size_t negatives)
{
    if (!warm)
        return;
    warm->has_counted = true;
    warm->negatives = negatives;
}

bool ek_warm_resume(ek_warm *warm, ek_density *density, ek_demand *demand)
{
    const double slack =
        warm->depth ? demand->target / (warm->error * density->norm) : PRECISION_GAIN;
    if (!(slack < PRECISION_GAIN))
        return false;
    /* A series of runs can afford to find out whether anything is hidden. */
    if (ek_backoff_is_due(&warm->backoff)) {
        memset(density->hidden, 0, sizeof density->hidden);
        return false;
    }
    const bool eases = slack > STAGE_GAIN;
    demand->lowest = warm->precision;
    demand->min_depth = warm->depth - eases;
    for (size_t i = 0; i < EK_BINS; i++)
        density->hidden[i] = warm->hidden[i] / (eases ? STAGE_GAIN : 1);
    return true;
}

void ek_warm_keep(ek_warm *warm, ekiln_precision precision, unsigned depth, double error,
                  const ek_density *density)
{
    warm->depth = depth;
    warm->precision = precision;
    warm->error = error / density->norm;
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
