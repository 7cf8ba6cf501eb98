#include "src/spectral/spectrum.h"

#include "src/lapack/host_eigh.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* In parts of the order over the steps. A semicircle has 2. */
static const double EVEN_CROWD = 2.6;

/* Eight probes hold less than this of an eigenvalue once in 40,000 times. */
static const double LEAST_SEEN = 0.04;

size_t ek_probe_tridiagonal(const double *coefficients, size_t probes, size_t steps, size_t probe,
                            double *diagonal, double *off)
{
    size_t size = 0;
    do {
        diagonal[size] = coefficients[2 * (size * probes + probe)];
        off[size] = coefficients[2 * (size * probes + probe) + 1];
    } while (off[size++] > 0 && size < steps);
    return size;
}

static void add_probe(ek_spectrum *spectrum, double total, double *values, double *off, size_t size)
{
    /* An eigenvector's first component gives its weight, and its last the residual. */
    double ends[EK_MAX_STEPS][2] = {{1}};
    ends[size - 1][1] = 1;
    const double last_beta = off[size - 1];
    ek_eigh_tridiagonal(size, values, off, FLT_EPSILON, *ends, 2);
    for (size_t i = 0; i < size; i++) {
        const double residual = fabs(last_beta * ends[i][1]);
        double spread = residual;
        bool lowest = true;
        bool highest = true;
        for (size_t j = 0; j < size; j++) {
            const double half_gap = fabs(values[j] - values[i]) / 2;
            spread = j != i && half_gap < spread ? half_gap : spread;
            lowest &= values[j] >= values[i];
            highest &= values[j] <= values[i];
        }
        if (lowest)
            spectrum->low = fmin(spectrum->low, values[i] - residual);
        if (highest)
            spectrum->high = fmax(spectrum->high, values[i] + residual);
        spectrum->nodes[spectrum->node_count++] =
            (ek_node){values[i], spread, total * ends[i][0] * ends[i][0]};
    }
}

/* One over the sum of the squares of a probe's orthonormal polynomials, which is the most of its
 * weight that can lie at x. */
static double christoffel(const double *diagonal, const double *off, size_t size, double x)
{
    double squares = 1, value = 1, previous = 0;
    for (size_t i = 0; i < size && squares < 1e30; i++) {
        if (off[i] == 0)
            return 0;
        const double next = ((x - diagonal[i]) * value - (i ? off[i - 1] * previous : 0)) / off[i];
        previous = value;
        value = next;
        squares += value * value;
    }
    return 1 / squares;
}

static int by_falling_magnitude(const void *first, const void *second)
{
    const double a = fabs(((const ek_node *)first)->value);
    const double b = fabs(((const ek_node *)second)->value);
    return (a < b) - (a > b);
}

typedef struct quadrature {
    const double *coefficients;
    size_t order, probes, steps;
} quadrature;

static double most_eigenvalues_at(const quadrature *q, double x)
{
    double weight = 0;
    for (size_t probe = 0; probe < q->probes; probe++) {
        double diagonal[EK_MAX_STEPS], off[EK_MAX_STEPS];
        const size_t size =
            ek_probe_tridiagonal(q->coefficients, q->probes, q->steps, probe, diagonal, off);
        weight += christoffel(diagonal, off, size, x);
    }
    return weight * (double)q->order / (double)q->probes;
}

static double find_short_end(const ek_spectrum *spectrum, const quadrature *q)
{
    const double side = spectrum->high > -spectrum->low ? -1 : 1;
    const double radius = fmax(spectrum->high, -spectrum->low);
    double extent = fmax(fmin(spectrum->high, -spectrum->low), EK_SKETCH_ROUNDING * radius);
    while (extent < radius / 2 && most_eigenvalues_at(q, side * extent) > LEAST_SEEN)
        extent *= 1.1;
    return extent < radius / 2 ? side * (extent + EK_SKETCH_ROUNDING * radius / 2) : 0;
}

void ek_spectrum_estimate(ek_spectrum *spectrum, size_t order, const double *coefficients,
                          size_t probes, size_t steps)
{
    *spectrum = (ek_spectrum){spectrum->nodes, 0, INFINITY, -INFINITY};
    for (size_t probe = 0; probe < probes; probe++) {
        double diagonal[EK_MAX_STEPS];
        double off[EK_MAX_STEPS];
        const size_t size = ek_probe_tridiagonal(coefficients, probes, steps, probe, diagonal, off);
        add_probe(spectrum, (double)order / (double)probes, diagonal, off, size);
    }
    const quadrature q = {coefficients, order, probes, steps};
    const double crowd = most_eigenvalues_at(&q, 0);
    spectrum->crowd = crowd > EVEN_CROWD * (double)order / (double)steps ? crowd : 0;
    spectrum->short_end = find_short_end(spectrum, &q);
    qsort(spectrum->nodes, spectrum->node_count, sizeof *spectrum->nodes, by_falling_magnitude);
}

static double side_norm(const ek_spectrum *spectrum, int side)
{
    double squares = 0;
    for (const ek_node *node = spectrum->nodes; node < spectrum->nodes + spectrum->node_count;
         node++) {
        /* A node that straddles 0 may hide all there is of one side. */
        const double reach = side * node->value + node->spread;
        if (fabs(node->value) < node->spread)
            squares += node->count * reach * reach * reach / (6 * node->spread);
        else if (reach > 0)
            squares += node->count * node->value * node->value;
    }
    return sqrt(squares);
}

ek_parts ek_sketched_parts(const ek_spectrum *spectrum)
{
    ek_parts parts = {side_norm(spectrum, 1), side_norm(spectrum, -1)};
    for (size_t i = 0; i < spectrum->node_count; i++)
        parts.positive_trace += spectrum->nodes[i].count * fmax(0, spectrum->nodes[i].value);
    return parts;
}

ek_parts ek_sure_parts(const ek_spectrum *spectrum)
{
    double squares[2] = {0}, trace = 0;
    for (const ek_node *node = spectrum->nodes; node < spectrum->nodes + spectrum->node_count;
         node++) {
        const double least = fmax(0, fabs(node->value) - node->spread);
        squares[node->value < 0] += node->count * least * least;
        trace += node->value > 0 ? node->count * least : 0;
    }
    return (ek_parts){sqrt(squares[0]), sqrt(squares[1]), trace};
}

double ek_node_count_between(const ek_node *node, double low, double high)
{
    const double from = node->value - node->spread;
    const double to = node->value + node->spread;
    if (to < low || from >= high)
        return 0;
    return from == to
               ? node->count
               : node->count * ((to < high ? to : high) - (from > low ? from : low)) / (to - from);
}

void ek_histogram_add(double *bins, size_t bin_count, double low, double high, const ek_node *node)
{
    const double width = (high - low) / (double)bin_count;
    const double top = (double)bin_count - 1;
    /* One more on each side, for rounding. */
    const double first = fmin(fmax((node->value - node->spread - low) / width - 1, 0), top);
    const double last = fmax(fmin((node->value + node->spread - low) / width + 1, top), 0);
    for (size_t i = (size_t)first; i <= (size_t)last; i++)
        bins[i] +=
            ek_node_count_between(node, i == 0 ? -INFINITY : low + (double)i * width,
                                  i + 1 == bin_count ? INFINITY : low + (double)(i + 1) * width);
}
