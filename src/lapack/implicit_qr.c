#include "src/lapack/implicit_qr.h"

#include <math.h>

enum {
    SWEEPS_PER_VALUE = 30,
    USUAL_SWEEPS = 6
};

/* Far below the rounding of a matrix that is scaled to 1, and far above where squares underflow. */
static const double VANISHING = 1e-100;

/* The rotation that takes (x, y) to (length, 0). */
static ek_rotation zeroing(double x, double y, size_t i, size_t j, double *length)
{
    const double squares = x * x + y * y;
    if (squares < 1e-290) {
        *length = x;
        return (ek_rotation){1, 0, i, j};
    }
    *length = sqrt(squares);
    return (ek_rotation){x / *length, y / *length, i, j};
}

static double negligible_in(const ek_chase *chase)
{
    double largest = 0;
    for (size_t i = 0; i < chase->order; i++)
        largest = fmax(largest, fabs(chase->diagonal[i]) + (i ? fabs(chase->off[i - 1]) : 0));
    return fmax(chase->epsilon / 8 * largest, VANISHING);
}

/* A quarter turn swaps two vectors, and changes the sign of the one that goes to the back. */
static void sort(const ek_chase *chase, bool both_sides)
{
    double *d = chase->diagonal;
    for (size_t i = 0; i < chase->order; i++) {
        size_t best = i;
        for (size_t j = i + 1; j < chase->order; j++)
            best = (chase->descending ? d[j] > d[best] : d[j] <= d[best]) ? j : best;
        if (best == i)
            continue;
        const double value = d[best];
        d[best] = d[i];
        d[i] = value;
        chase->rotate(chase->user, false, (ek_rotation){0, 1, i, best});
        if (both_sides)
            chase->rotate(chase->user, true, (ek_rotation){0, 1, i, best});
    }
}

/* One QL step with Wilkinson's shift, which chases the bulge from `last` up to `first`. */
static void sweep_up(const ek_chase *chase, size_t first, size_t last)
{
    double *d = chase->diagonal;
    double *e = chase->off;
    const double tilt = (d[first + 1] - d[first]) / (2 * e[first]);
    double x = d[last] - d[first] + e[first] / (tilt + copysign(sqrt(tilt * tilt + 1), tilt));
    double moved = 0;
    ek_rotation r = {1, 1};
    for (size_t i = last; i-- > first;) {
        const double coupling = r.c * e[i];
        double length;
        r = zeroing(x, r.s * e[i], i + 1, i, &length);
        if (i + 1 < last)
            e[i + 1] = length;
        const double lower = d[i + 1] - moved;
        const double twist = (d[i] - lower) * r.s + 2 * r.c * coupling;
        moved = r.s * twist;
        d[i + 1] = lower + moved;
        x = r.c * twist - coupling;
        chase->rotate(chase->user, false, r);
    }
    d[first] -= moved;
    e[first] = x;
}

bool ek_chase_tridiagonal(const ek_chase *chase)
{
    const double negligible = negligible_in(chase);
    size_t sweeps_left = SWEEPS_PER_VALUE * chase->order;
    for (size_t first = 0; first < chase->order && sweeps_left;) {
        size_t last = first;
        while (last + 1 < chase->order && fabs(chase->off[last]) > negligible)
            last++;
        if (last == first) {
            first++;
        } else {
            sweep_up(chase, first, last);
            sweeps_left--;
        }
    }
    sort(chase, false);
    return sweeps_left > 0 || chase->order == 0;
}

/* One QR step, shifted by the smaller singular value of the last two rows. */
static void sweep_down(const ek_chase *chase, size_t first, size_t last)
{
    double *d = chase->diagonal;
    double *e = chase->off;
    const double upper = fabs(d[last - 1]);
    const double lower = fabs(d[last]);
    const double coupling = e[last - 1] * e[last - 1];
    const double shift = 2 * upper * lower /
                         (sqrt((upper + lower) * (upper + lower) + coupling) +
                          sqrt((upper - lower) * (upper - lower) + coupling));
    double x = (fabs(d[first]) - shift) * (copysign(1, d[first]) + shift / d[first]);
    double bulge = e[first];
    for (size_t i = first; i < last; i++) {
        double length;
        const ek_rotation right = zeroing(x, bulge, i, i + 1, &length);
        if (i > first)
            e[i - 1] = length;
        const double above = right.c * e[i] - right.s * d[i];
        const double below = right.c * d[i + 1];
        const ek_rotation left =
            zeroing(right.c * d[i] + right.s * e[i], right.s * d[i + 1], i, i + 1, &d[i]);
        x = left.c * above + left.s * below;
        d[i + 1] = left.c * below - left.s * above;
        if (i + 1 < last) {
            bulge = left.s * e[i + 1];
            e[i + 1] *= left.c;
        }
        chase->rotate(chase->user, false, right);
        chase->rotate(chase->user, true, left);
    }
    e[last - 1] = x;
}

/* A zero on the diagonal splits the matrix, once the entry beside it is chased out: up its column
 * if the zero is last, and otherwise along its row. */
static void isolate_zero(const ek_chase *chase, size_t first, size_t zero, size_t last)
{
    double *d = chase->diagonal;
    const bool along_row = zero < last;
    const size_t steps = along_row ? last - zero : last - first;
    double *beside = &chase->off[along_row ? zero : zero - 1];
    double bulge = *beside;
    d[zero] = *beside = 0;
    for (size_t step = 1; step <= steps; step++) {
        const size_t i = along_row ? zero + step : zero - step;
        const ek_rotation r = zeroing(d[i], bulge, i, zero, &d[i]);
        chase->rotate(chase->user, along_row, r);
        if (step < steps) {
            beside = &chase->off[along_row ? i : i - 1];
            bulge = -r.s * *beside;
            *beside *= r.c;
        }
    }
}

bool ek_chase_bidiagonal(const ek_chase *chase)
{
    double *d = chase->diagonal;
    const double strict = negligible_in(chase);
    size_t sweeps_left = SWEEPS_PER_VALUE * chase->order;
    for (size_t last = chase->order - 1, tries = 0; last > 0 && sweeps_left;) {
        /* Within a cluster, rounding can hold an entry at a few units of the last place. */
        const double negligible = tries++ < USUAL_SWEEPS ? strict : 64 * strict;
        size_t first = last;
        while (first > 0 && fabs(chase->off[first - 1]) > negligible)
            first--;
        if (first > 0)
            chase->off[first - 1] = 0;
        if (first == last) {
            last--;
            tries = 0;
            continue;
        }
        size_t smallest = last;
        while (smallest > first && fabs(d[smallest]) > negligible)
            smallest--;
        if (fabs(d[smallest]) > negligible)
            sweep_down(chase, first, last);
        else
            isolate_zero(chase, first, smallest, last);
        sweeps_left--;
    }
    for (size_t i = 0; i < chase->order; i++) {
        if (d[i] < 0)
            chase->rotate(chase->user, false, (ek_rotation){-1, 0, i, i});
        d[i] = fabs(d[i]);
    }
    sort(chase, true);
    return sweeps_left > 0;
}
