#include "src/spectral/design.h"

#include <math.h>
#include <string.h>

typedef struct limits {
    double roundoff;
    double pad; /* room above each stage's interval, for rounding */
    double noise, noise_per_stage;
    unsigned gap_octaves, gaps_per_octave;
    unsigned max_depth;
} limits;

static const limits PRECISIONS[] = {
    [EKILN_PRECISION_HALF] = {0x1p-11, 1.01, 3e-4, 4e-5, 10, 4, 8},
    [EKILN_PRECISION_SPLIT] = {0x1p-21, 1.0001, 5e-7, 1.5e-7, 22, 2, 14},
    [EKILN_PRECISION_SINGLE] = {0x1p-22, 1.0001, 3e-7, 8e-8, 22, 2, 14},
    [EKILN_PRECISION_DOUBLE] = {0x1p-50, 1 + 1e-10, 1e-15, 3e-16, 46, 2, EK_MAX_DEPTH},
};

/* With more, the check would take a sound filter for one that diverged. */
static const double MAX_RIPPLE = 0.3;

/* Where no filter meets the target, another stage must gain this much. */
static const double STAGE_PENALTY = 1.05;

/* The middle of each bin, as a part of the radius. */
static void bin_middles(double *middles)
{
    const double ratio = exp2(-1.0 / EK_BINS_PER_OCTAVE);
    middles[0] = sqrt(ratio);
    for (size_t i = 1; i < EK_BINS; i++)
        middles[i] = middles[i - 1] * ratio;
}

void ek_density_fill(ek_density *density, const ek_spectrum *spectrum, size_t order, double radius,
                     double norm)
{
    *density = (ek_density){.order = (double)order, .radius = radius, .norm = norm};
    const double ratio = exp2(-1.0 / EK_BINS_PER_OCTAVE);
    for (const ek_node *node = spectrum->nodes; node < spectrum->nodes + spectrum->node_count;
         node++) {
        const double smallest = fabs(node->value) - node->spread;
        double top = radius;
        for (size_t i = 0; i < EK_BINS && top > smallest; i++) {
            density->counts[i] += ek_node_count_between(node, top * ratio, top) +
                                  ek_node_count_between(node, -top, -top * ratio);
            top *= ratio;
        }
    }
}

double ek_rounding_noise(ekiln_precision precision, unsigned depth)
{
    return PRECISIONS[precision].noise + depth * PRECISIONS[precision].noise_per_stage;
}

ek_stage ek_next_stage(ekiln_precision precision, const ek_stage *last)
{
    return ek_stage_fit(last->low, (1 + last->ripple) * PRECISIONS[precision].pad);
}

/* The squared error that the check finds for an eigenvalue x whose sign comes out as s. */
static double unconverged_square(double x, double s)
{
    const double shortfall = 1 - s * s;
    return x * x * shortfall * shortfall * (1 + 3 * shortfall) / 16;
}

void ek_density_learn(ek_density *density, const ek_design *design, double unconverged)
{
    double middles[EK_BINS];
    bin_middles(middles);
    for (size_t i = 0; i < EK_BINS; i++) {
        double sign = middles[i];
        for (unsigned stage = 0; stage < design->depth; stage++)
            sign = ek_stage_apply(&design->stages[stage], sign);
        const double each =
            middles[i] < design->gap ? unconverged_square(middles[i] * density->radius, sign) : 0;
        density->hidden[i] = each > 0 ? fmin(density->order, unconverged * unconverged / each) : 0;
    }
}

/* Takes `signs` through the design's last stage, and returns the error that is then left. */
static double advance(const ek_density *density, const ek_design *design, const double *middles,
                      size_t bins, double *signs)
{
    const ek_stage *stage = &design->stages[design->depth - 1];
    double seen = 0;
    double hidden = 0;
    for (size_t i = 0; i < bins; i++) {
        signs[i] = ek_stage_apply(stage, signs[i]);
        /* Above the gap the filter oscillates faster than the bins, so take its mean square. */
        const double swing = middles[i] * stage->ripple;
        const double each =
            middles[i] < design->gap ? unconverged_square(middles[i], signs[i]) : swing * swing / 8;
        seen += density->counts[i] * each;
        hidden = density->hidden[i] * each > hidden ? density->hidden[i] * each : hidden;
    }
    const double noise = density->norm * ek_rounding_noise(design->precision, design->depth);
    return sqrt(density->radius * density->radius * (seen + hidden) + noise * noise);
}

/* The bins that are left when the last ones, which cannot add `negligible` to any error, are cut.
 */
static size_t bins_that_matter(const ek_density *density, const double *middles, double negligible)
{
    size_t bins = EK_BINS;
    for (double squares = 0; bins > 1; bins--) {
        const double most = middles[bins - 1] * density->radius / 2;
        squares += (density->counts[bins - 1] + density->hidden[bins - 1]) * most * most;
        if (squares > negligible * negligible)
            break;
    }
    return bins;
}

static bool is_better(const ek_design *candidate, const ek_design *best, double target)
{
    if (candidate->error > target)
        return best->error > target &&
               candidate->error * pow(STAGE_PENALTY, (double)candidate->depth - best->depth) <
                   best->error;
    return best->error > target || candidate->depth < best->depth || candidate->error < best->error;
}

ek_design ek_design_filter(const ek_density *density, ekiln_precision precision, double target,
                           unsigned min_depth)
{
    const limits *own = &PRECISIONS[precision];
    double middles[EK_BINS];
    bin_middles(middles);
    const size_t bins = bins_that_matter(density, middles, target / 50);
    ek_design best = {.precision = precision, .error = INFINITY};
    for (unsigned step = 1; step <= own->gap_octaves * own->gaps_per_octave; step++) {
        ek_design candidate = {.precision = precision,
                               .radius = density->radius,
                               .gap = exp2(-(double)step / own->gaps_per_octave)};
        double signs[EK_BINS];
        memcpy(signs, middles, bins * sizeof *signs);
        ek_stage stage = {.low = candidate.gap};
        while (candidate.depth < (best.error <= target ? best.depth : own->max_depth)) {
            stage = ek_next_stage(precision, &stage);
            candidate.stages[candidate.depth++] = stage;
            candidate.error = advance(density, &candidate, middles, bins, signs);
            if (candidate.depth >= min_depth && stage.ripple < MAX_RIPPLE &&
                is_better(&candidate, &best, target))
                best = candidate;
        }
        if (best.error <= target && stage.ripple >= MAX_RIPPLE)
            break; /* smaller gaps only need more stages */
    }
    return best;
}

ek_design ek_design_certificate(const ek_density *density, ekiln_precision precision,
                                double smallest)
{
    /* With every eigenvalue at `smallest`, the error measures how far the signs are from 1. */
    ek_node node = {.value = smallest, .count = density->order};
    ek_density worst;
    ek_density_fill(&worst, &(ek_spectrum){.nodes = &node, .node_count = 1}, (size_t)density->order,
                    density->radius, 0);
    return ek_design_filter(&worst, precision, smallest / 50, 0);
}

bool ek_design_can_prove(const ek_design *design)
{
    double slope = 1;
    for (unsigned i = 0; i < design->depth; i++)
        slope *= design->stages[i].linear;
    return design->depth > 0 && 8 * PRECISIONS[design->precision].roundoff * slope <= 1;
}
