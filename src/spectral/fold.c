#include "src/spectral/fold.h"

#include <math.h>

/* Past the long side's end. Any nearer would map that end near zero, where rounding flips its sign.
 */
static const double CUSHION = 1.02;

/* A quintic gains 1.6 for each product. */
static const double LEAST_GAIN = 1.75;

ek_folds ek_folds_for(double short_end, double ceiling, double gap, double pad, double roundoff)
{
    ek_folds folds = {0};
    double extent = fabs(short_end);
    while (short_end != 0 && folds.count < EK_MAX_FOLDS) {
        const double end = CUSHION * pad * (folds.count ? 1 : ceiling);
        extent = extent * pad + roundoff;
        extent *= 1 + extent / end;
        const double gain = 1 / fmax(end / 4, extent), least = gain * (1 - 1 / end);
        /* The quintics start from the lesser of the two. */
        if (folds.count && (gain < LEAST_GAIN || LEAST_GAIN * gap > least))
            break;
        folds.ends[folds.count] = copysign(end, -short_end);
        folds.gains[folds.count++] = gain;
        folds.least = least;
        extent *= gain;
        gap *= gain;
    }
    const double start = gap / ek_folds_gain(&folds);
    return fmin(gap, folds.least) >= start * pow(LEAST_GAIN, folds.count) ? folds : (ek_folds){0};
}

double ek_folds_apply(const ek_folds *folds, double x)
{
    for (unsigned i = 0; i < folds->count; i++)
        x *= folds->gains[i] * (1 - x / folds->ends[i]);
    return x;
}

double ek_folds_gain(const ek_folds *folds)
{
    double gain = 1;
    for (unsigned i = 0; i < folds->count; i++)
        gain *= folds->gains[i];
    return gain;
}
