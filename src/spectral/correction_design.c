#include "src/spectral/correction.h"

#include <math.h>

enum {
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

static size_t probes_for(const ek_density *density, double gap)
{
    double count = 0;
    for (size_t i = (size_t)(-log2(gap) * EK_BINS_PER_OCTAVE); i < EK_BINS; i++)
        count += density->counts[i];
    return ((size_t)(1.25 * count) / PROBE_STEP + 2) * PROBE_STEP;
}

/* Stages for a wider gap, until what they leave outside it is too little to blur the rest. */
static ek_design shallow(const ek_density *density, const ek_design *design, double gap,
                         double target)
{
    ek_design found = {EKILN_PRECISION_DOUBLE, design->radius, design->gap, .error = design->error};
    for (ek_stage stage = {.low = gap}; found.depth + 1 < design->depth;) {
        stage = found.stages[found.depth++] = ek_next_stage(EKILN_PRECISION_DOUBLE, &stage);
        const double blur = stage.ripple + ek_rounding_noise(EKILN_PRECISION_DOUBLE, found.depth);
        const double least = 100 * sqrt(density->order) * blur;
        if (100 * blur * density->norm + 10 * least * gap * density->radius < target) {
            found.correction = (ek_correction){found.depth, probes_for(density, gap), least};
            break;
        }
    }
    return found;
}

/* Adds the stages that make it as good as `design` when the correction is not taken. */
static bool continue_like(ek_design *found, const ek_design *design)
{
    ek_stage stage = found->stages[found->depth - 1];
    stage.low = design->gap;
    for (unsigned i = 0; i < found->depth; i++)
        stage.low = ek_stage_apply(&found->stages[i], stage.low);
    const double wanted = fmax(design->stages[design->depth - 1].ripple, 1e-15);
    do {
        if (found->depth == EK_MAX_DEPTH)
            return false;
        stage = found->stages[found->depth++] = ek_next_stage(EKILN_PRECISION_DOUBLE, &stage);
    } while (stage.ripple > wanted);
    return true;
}

ek_design ek_plan_correction(const kg_costs *costs, const ek_density *density,
                             const ek_design *design, double target, double product_seconds)
{
    ek_design best = *design;
    if (!ek_has_corrections(design->precision, density->order) || design->error > target)
        return best;
    /* It must save more than it costs when it is not taken, which is about two stages. */
    double best_seconds = 3 * product_seconds * ((double)design->depth - 2);
    for (int step = 3 * EK_BINS_PER_OCTAVE; step <= 12 * EK_BINS_PER_OCTAVE; step++) {
        const double gap = exp2(-(double)step / EK_BINS_PER_OCTAVE);
        ek_design found = shallow(density, design, gap, target);
        const ek_correction *correction = &found.correction;
        const double seconds =
            3 * product_seconds * correction->depth +
            ek_correction_seconds(costs, correction, density->order, product_seconds);
        if (correction->depth &&
            (double)correction->probes <= fmin(MOST_PROBES, density->order / 3) &&
            seconds < best_seconds && gap > design->gap && continue_like(&found, design)) {
            best = found;
            best_seconds = seconds;
        }
    }
    return best;
}
