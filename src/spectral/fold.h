/* Folding a spectrum that lies mostly on one side of 0. A quadratic then widens the gap nearly four
 * times for one product, which takes a quintic three (Rubensson, "Nonmonotonic recursive polynomial
 * expansions for linear scaling calculation of the density matrix", 2011). */
#ifndef EK_SPECTRAL_FOLD_H
#define EK_SPECTRAL_FOLD_H

enum {
    EK_MAX_FOLDS = 6
};

/* Fold i maps x to gains[i] * x * (1 - x / ends[i]), within [-1, 1]. All zeros means none. */
typedef struct ek_folds {
    unsigned count;
    double ends[EK_MAX_FOLDS]; /* negative if the long side is */
    double gains[EK_MAX_FOLDS];
    double least; /* that a large magnitude is mapped to */
} ek_folds;

/* For a spectrum from `short_end` to 1 or -1 on the other side, if they pay for this gap. `pad` and
 * `roundoff` are the relative and the absolute room for rounding.
 *
 * An eigenvalue past the short end makes the filter diverge, which the check sees. One past a
 * fold's end would change its sign unseen, so `ceiling` must be a sure bound on the magnitudes. */
ek_folds ek_folds_for(double short_end, double ceiling, double gap, double pad, double roundoff);

double ek_folds_apply(const ek_folds *folds, double x);

/* Their slope at 0. */
double ek_folds_gain(const ek_folds *folds);

#endif
