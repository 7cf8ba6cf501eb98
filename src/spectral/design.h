/* Choosing a filter's depth and gap from a density of eigenvalues. The stages are composed
 * greedily, as in Amsel and others, "The Polar Express" (2025). */
#ifndef EK_SPECTRAL_DESIGN_H
#define EK_SPECTRAL_DESIGN_H

#include "src/spectral/spectrum.h"
#include "src/spectral/stage.h"

#include <eigenkiln/eigenkiln.h>

enum {
    EK_MAX_DEPTH = 25,
    EK_BINS_PER_OCTAVE = 3,
    EK_BINS = 52 * EK_BINS_PER_OCTAVE
};

/* Eigenvalues by magnitude, in bins that shrink geometrically from the radius. */
typedef struct ek_density {
    double order;
    double radius;
    double norm;
    double counts[EK_BINS];
    /* Eigenvalues that the sketch missed: this many in some one bin, and we cannot tell which. */
    double hidden[EK_BINS];
} ek_density;

/* See correction.h. */
typedef struct ek_correction {
    unsigned depth; /* it is tried after this many stages; 0 for never */
    size_t probes;
    double least_shortfall; /* a smaller 1 - s^2 counts as converged */
} ek_correction;

typedef struct ek_design {
    ekiln_precision precision;
    double radius;
    double gap; /* magnitudes above this part of the radius converge */
    unsigned depth;
    ek_stage stages[EK_MAX_DEPTH];
    double error; /* predicted, rounding included */
    ek_correction correction;
} ek_design;

/* Nodes beyond the radius are left out. */
void ek_density_fill(ek_density *density, const ek_spectrum *spectrum, size_t order, double radius,
                     double norm);

/* Accounts for an unconverged error that `design` was measured to leave. */
void ek_density_learn(ek_density *density, const ek_design *design, double unconverged);

/* The error that rounding adds, as a part of the matrix's norm. */
double ek_rounding_noise(ekiln_precision precision, unsigned depth);

/* The one that takes on where `last` left its interval. The first follows {.low = gap}. */
ek_stage ek_next_stage(ekiln_precision precision, const ek_stage *last);

/* The shallowest filter of at least `min_depth` that meets the target, or else the best. Its depth
 * is 0 if the precision allows none so deep. */
ek_design ek_design_filter(const ek_density *density, ekiln_precision precision, double target,
                           unsigned min_depth);

/* A filter that can prove a matrix definite if no magnitude is below `smallest`. */
ek_design ek_design_certificate(const ek_density *density, ekiln_precision precision,
                                double smallest);

/* Whether every eigenvalue that the filter takes near 1 is too large to owe its sign to rounding.
 */
bool ek_design_can_prove(const ek_design *design);

#endif
