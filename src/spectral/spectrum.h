/* What Lanczos quadrature says of a spectrum (Golub and Welsch, "Calculation of Gauss quadrature
 * rules", 1969). */
#ifndef EK_SPECTRAL_SPECTRUM_H
#define EK_SPECTRAL_SPECTRUM_H

#include "src/spectral/bound.h"

#include <stddef.h>

enum {
    EK_MAX_PROBES = 64,
    EK_MAX_STEPS = 128
};

/* Of the radius: how far rounding to halves can move the sketch's values. */
#define EK_SKETCH_ROUNDING 0x1p-10

/* About `count` eigenvalues within `spread` of `value`. */
typedef struct ek_node {
    double value, spread, count;
} ek_node;

typedef struct ek_spectrum {
    ek_node *nodes; /* by falling magnitude */
    size_t node_count;
    double low, high; /* the extreme Ritz values, widened by their residuals */
    /* The most eigenvalues that could be crowded at 0 unseen, by Christoffel's function; or 0 if
     * that is no more than an even spectrum would allow. */
    double crowd;
    /* On the side that reaches less far, no eigenvalue is beyond this. 0 if that is unknown. */
    double short_end;
} ek_spectrum;

/* The tridiagonal matrix of one probe, from alpha and beta for each step and probe. Returns its
 * order, which is less than `steps` after a breakdown. */
size_t ek_probe_tridiagonal(const double *coefficients, size_t probes, size_t steps, size_t probe,
                            double *diagonal, double *off);

void ek_spectrum_estimate(ek_spectrum *spectrum, size_t order, const double *coefficients,
                          size_t probes, size_t steps);

/* The norms are rough where a side is small. */
ek_parts ek_sketched_parts(const ek_spectrum *spectrum);

/* The same, with each node at the end of its spread that is nearer to 0. */
ek_parts ek_sure_parts(const ek_spectrum *spectrum);

/* The part of a node's count that lies in [low, high). */
double ek_node_count_between(const ek_node *node, double low, double high);

/* Adds a node to equal bins over [low, high]. What lies outside goes to the ends. */
void ek_histogram_add(double *bins, size_t bin_count, double low, double high, const ek_node *node);

#endif
