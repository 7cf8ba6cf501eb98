#include "src/ops/psd/warm.h"

#include <math.h>
#include <string.h>

/* About what one more stage gains, and what a lower rung loses at the least. */
static const double STAGE_GAIN = 8;
static const double RUNG_GAIN = 64;

bool ek_warm_resume(ek_warm *warm, ek_density *density, ek_demand *demand)
{
    const double slack = warm->depth ? demand->target / (warm->error * density->norm) : RUNG_GAIN;
    if (!(slack < RUNG_GAIN) || ek_backoff_is_due(&warm->backoff))
        return false;
    const bool eases = slack > STAGE_GAIN;
    demand->lowest = warm->storage;
    demand->min_depth = warm->depth - eases;
    for (size_t i = 0; i < EK_BINS; i++)
        density->hidden[i] = warm->hidden[i] / (eases ? STAGE_GAIN : 1);
    return true;
}

void ek_warm_keep(ek_warm *warm, const ek_design *design, double error, const ek_density *density)
{
    warm->depth = design->depth;
    warm->storage = design->storage;
    warm->error = fmax(error, design->error) / density->norm;
    memcpy(warm->hidden, density->hidden, sizeof warm->hidden);
}

void ek_warm_keep_vectors(ek_stream *stream, ek_warm *warm, ek_vectors vectors)
{
    warm->vectors.count = 0;
    if (vectors.count == 0)
        return;
    warm->vectors = ek_slice(
        ek_vectors_reserve(stream, &warm->buffer, vectors.order, vectors.f64, EK_MAX_BLOCK), 0,
        vectors.count);
    ek_copy_vectors(stream, vectors, warm->vectors);
}
