#include "src/spectral/correction.h"

#include <math.h>

enum {
    UNDER_WAY = 8,
    PROBE_STEP = 16,
    MOST_PROBES = 512
};

double ek_correction_seconds(const kg_costs *costs, const ek_correction *correction, double order,
                             double product_seconds)
{
    const double probes = (double)correction->probes;
    return costs->correction_step + 8 * probes / order * product_seconds +
           8 * pow(probes, 3) / costs->host_speed;
}

static size_t probes_for(double count)
{
    return ((size_t)(1.25 * count) / PROBE_STEP + 2) * PROBE_STEP;
}

static double count_below(const ek_density *density, double gap)
{
    const size_t first = (size_t)(-log2(gap) * EK_BINS_PER_OCTAVE);
    double count = 0, hidden = 0;
    for (size_t i = first; i < EK_BINS; i++) {
        count += density->counts[i];
        hidden = fmax(hidden, density->hidden[i]);
    }
    return count + hidden;
}

/* Adds stages until what is left outside the gap is too little to blur the rest. False if they
 * reach `limit` first. */
static bool sharpen(const ek_density *density, ek_design *design, double target, unsigned limit)
{
    for (;;) {
        const double blur = design->depth ? ek_last_stage(design)->ripple + design->rounding : 1;
        const double least = design->correction.least_shortfall = 100 * sqrt(density->order) * blur;
        design->error = 100 * blur * density->norm + 10 * least * design->gap * density->radius;
        if (design->error < target || design->depth >= limit)
            return design->error < target;
        ek_design_add_stage(design, design->depth ? ek_last_stage(design)->low : design->gap);
    }
}

static double seconds_of(const kg_costs *costs, const ek_density *density, const ek_design *design,
                         double product_seconds)
{
    const ek_correction *correction = &design->correction;
    if ((double)correction->probes > fmin(MOST_PROBES, density->order / 3))
        return INFINITY;
    return 3 * product_seconds * (design->depth - design->first) +
           (correction->probes
                ? ek_correction_seconds(costs, correction, density->order, product_seconds)
                : 0);
}

ek_design ek_plan_correction(const kg_costs *costs, const ek_density *density,
                             const ek_design *design, double target, double product_seconds)
{
    ek_design best = *design;
    if (!ek_has_corrections(design->precision, density->order) || design->error > target)
        return best;
    /* It must save a stage, for the chance that it fails. */
    double best_seconds = seconds_of(costs, density, design, product_seconds) - 3 * product_seconds;
    for (int step = 3 * EK_BINS_PER_OCTAVE; step <= 24 * EK_BINS_PER_OCTAVE; step++) {
        const double gap = exp2(-(double)step / EK_BINS_PER_OCTAVE);
        ek_design found = {design->precision, design->radius, gap,
                           .correction.probes = probes_for(count_below(density, gap))};
        if (gap <= design->gap || (density->counted_gap && gap > density->counted_gap) ||
            seconds_of(costs, density, &found, product_seconds) >= best_seconds ||
            !sharpen(density, &found, target, design->depth))
            continue;
        const double seconds = seconds_of(costs, density, &found, product_seconds);
        best = seconds < best_seconds ? found : best;
        best_seconds = fmin(best_seconds, seconds);
    }
    return best;
}

ek_design ek_plan_late_correction(const kg_costs *costs, const ek_density *density,
                                  const ek_design *done, const ek_design *more, double shortfall,
                                  double target, double product_seconds)
{
    ek_design found = *done;
    found.first = done->depth;
    /* A cluster at 0 adds to those that the last probes were for. Of an even spectrum, many times
     * the shortfall are under way. */
    const size_t tried = done->correction.probes;
    found.correction.probes = tried + probes_for((tried ? 1 : UNDER_WAY) * fmax(0, shortfall));
    return ek_has_corrections(done->precision, density->order) &&
                   sharpen(density, &found, target, more->depth) &&
                   seconds_of(costs, density, &found, product_seconds) <
                       seconds_of(costs, density, more, product_seconds)
               ? found
               : *more;
}
