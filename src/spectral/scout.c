#include "src/spectral/scout.h"

#include "src/spectral/check.h"

/* The count to aim for, and the most that is taken to be spread evenly. */
static const double FEW = 48, MANY = 256;

/* A larger ripple would add to the count. */
static const double RIPPLE = 0.005;

/* Such a filter counts up to about this part of the gap that it was fitted to. */
static const double REACH = 0.3;

static double gap_with_few(const ek_density *density)
{
    size_t bin = EK_BINS;
    for (double count = 0; bin > (size_t)3 * EK_BINS_PER_OCTAVE && count < FEW;)
        count += density->counts[--bin];
    return exp2(-(double)bin / EK_BINS_PER_OCTAVE);
}

/* The integral of 1 - s^2, below which the eigenvalues are counted. */
static double reach_of(const ek_design *design)
{
    double reach = 0;
    double top = design->gap;
    while (top > design->gap / 1000) {
        reach += 0.1 * top * (1 - pow(ek_design_apply(design, 0.95 * top), 2));
        top *= 0.9;
    }
    return reach;
}

static void zoom(ek_design *design, double gap)
{
    double low = ek_design_low(design, gap);
    design->first = design->depth;
    design->gap = gap;
    do {
        ek_design_add_stage(design, low);
        low = ek_last_stage(design)->low;
    } while (1 - low > RIPPLE && design->depth < EK_MAX_DEPTH);
}

ekiln_status ek_scout(ek_spectral *work, const ek_packed *matrix, const cl_mem spare[3],
                      ek_density *density, ek_design *ran)
{
    const ekiln_precision precision = ek_precision_of(ek_format(&matrix->stored));
    const ek_iteration iteration = {ran, &work->spectrum, 0, {spare[0], spare[1], spare[2]}};
    const double blur =
        4 * ek_rounding_noise(precision) * density->norm / (sqrt(density->order) * density->radius);
    ek_filtered filtered = {*matrix};
    double count = 0, reach = fmax(blur, gap_with_few(density));
    *ran = ek_design_start(density, precision, 0, reach / REACH);
    for (bool closer = true; closer;) {
        const bool is_closest = reach <= blur;
        zoom(ran, reach / REACH);
        EK_TRY(ek_sign(work, &iteration, &filtered));
        EK_TRY(ek_measure_shortfall(work, &filtered.sign, &count));
        const double seen = reach_of(ran);
        if (work->stream->is_dry)
            break;
        ek_log(work->stream->context, EKILN_LOG_DEBUG,
               "after %u stages, %.0f eigenvalues are below %.1e of the radius", ran->depth, count,
               seen);
        if (count <= MANY)
            ek_density_recount(density, seen, fmax(count, 0) + RIPPLE * density->order / 2);
        /* A count near the order says little of the density, so this goes further than it asks. */
        closer = count > MANY && !is_closest && ran->depth + 8 < EK_MAX_DEPTH;
        reach = fmax(blur, seen * FEW / count * fmax(0.1, 1 - count / density->order));
        for (size_t i = 0; i < EK_BINS && count > MANY; i++)
            density->hidden[i] = count;
    }
    ran->first = 0;
    return EKILN_OK;
}
