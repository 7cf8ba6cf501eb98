/* Small jobs on arrays of doubles. */
#ifndef EK_BASE_NUMBERS_H
#define EK_BASE_NUMBERS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* From -1 to 1, evenly, and the same for an index every time. */
double ek_noise(uint64_t index);

double ek_dot(const double *x, const double *y, size_t length);

/* Both sort them, ascending. */
void ek_sort(double *values, size_t count);
double ek_median(double *values, size_t count);

/* In place of fmax, which would lose a NaN. */
static inline double ek_worse(double error, double other)
{
    return other > error || isnan(other) ? other : error;
}

#endif
