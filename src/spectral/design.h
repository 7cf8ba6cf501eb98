/* Choosing a filter's depth and gap from a density of eigenvalues. The stages are composed
 * greedily, as in Amsel and others, "The Polar Express" (2025). */
#ifndef EK_SPECTRAL_DESIGN_H
#define EK_SPECTRAL_DESIGN_H

#include "src/spectral/fold.h"
#include "src/spectral/spectrum.h"
#include "src/spectral/stage.h"

#include <eigenkiln/eigenkiln.h>

enum {
    EK_MAX_DEPTH = 30,
    EK_BINS_PER_OCTAVE = 3,
    EK_BINS = 52 * EK_BINS_PER_OCTAVE
};

/* Eigenvalues by magnitude, in bins that shrink geometrically from the radius. */
typedef struct ek_density {
    double order;
    double radius;
    double norm; /* measured, since folds take it for a bound */
    double counts[EK_BINS];
    /* Eigenvalues that the sketch missed: this many in some one bin, and we cannot tell which. */
    double hidden[EK_BINS];
    double peak;        /* the part of a row's squares that its largest entry will hold */
    double short_end;   /* the spectrum's, as a part of the radius */
    double counted_gap; /* if not 0, the counts are sure only below this part of the radius */
} ek_density;

/* See correction.h. */
typedef struct ek_correction {
    size_t probes;          /* 0 for none */
    double least_shortfall; /* a smaller 1 - s^2 counts as converged */
} ek_correction;

typedef struct ek_design {
    ekiln_precision precision;
    double radius;
    double gap;            /* magnitudes above this part of the radius converge */
    unsigned first, depth; /* the stages before the first have already run */
    ek_stage stages[EK_MAX_DEPTH];
    double rounding; /* as a part of the norm */
    double error;    /* predicted, rounding included */
    ek_correction correction;
    ek_folds folds;       /* that come before the stages */
    unsigned slices;      /* if not 0, products in double precision are cut into so many */
    double slicing_noise; /* what that adds to each stage's rounding */
} ek_design;

/* What a design is asked for. */
typedef struct ek_demand {
    double target;
    ekiln_precision lowest;
    unsigned min_depth; /* on the lowest precision; the others are free */
    unsigned least_slices;
    const ek_design *done; /* if not NULL, the lowest precision goes on from this */
} ek_demand;

static inline ekiln_precision ek_reported_precision(const ek_design *design)
{
    return design->slices ? EKILN_PRECISION_SLICED : design->precision;
}

/* Nodes beyond the radius are left out. */
void ek_density_fill(ek_density *density, const ek_spectrum *spectrum, size_t order, double radius,
                     double norm);

/* Takes `count` eigenvalues to be spread evenly below this part of the radius, and no others. */
void ek_density_recount(ek_density *density, double gap, double count);

/* Accounts for what `design` was measured to leave: an unconverged error, and a sum of 1 - s^2 over
 * the signs. */
void ek_density_learn(ek_density *density, const ek_design *design, double unconverged,
                      double shortfall);

/* Of a magnitude on the side that it widens less. */
double ek_design_apply(const ek_design *design, double x);

/* The least that it maps any magnitude above this gap to. */
double ek_design_low(const ek_design *design, double gap);

/* That it still has to run. */
static inline unsigned ek_design_products(const ek_design *design)
{
    return 3 * (design->depth - design->first) + (design->first ? 0 : design->folds.count);
}

/* The least error that rounding adds, as a part of the matrix's norm. */
double ek_rounding_noise(ekiln_precision precision);

/* Adds the stage that takes the interval from `low` to the last one's top closest to 1. */
void ek_design_add_stage(ek_design *design, double low);

static inline const ek_stage *ek_last_stage(const ek_design *design)
{
    return &design->stages[design->depth - 1];
}

/* About the widest gap that could meet the target. */
double ek_widest_gap(const ek_density *density, double target);

/* One of no stages, with the folds that pay for this gap. */
ek_design ek_design_start(const ek_density *density, ekiln_precision precision, unsigned slices,
                          double gap);

/* Adds the fewest stages to `done` that meet the target at `min_depth` or more, or else the best.
 * Its depth is 0 if the precision allows none so deep. */
ek_design ek_design_more(const ek_density *density, const ek_design *done, double target,
                         unsigned min_depth);

/* The same from the start, without slices. */
ek_design ek_design_filter(const ek_density *density, ekiln_precision precision, double target,
                           unsigned min_depth);

/* A filter that can prove a matrix definite if no magnitude is below `smallest`. */
ek_design ek_design_certificate(const ek_density *density, ekiln_precision precision,
                                double smallest);

/* Whether every eigenvalue that the filter takes near 1 is too large to owe its sign to rounding.
 */
bool ek_design_can_prove(const ek_design *design);

#endif
