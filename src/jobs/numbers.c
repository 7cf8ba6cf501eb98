#include "src/jobs/numbers.h"

#include <CL/cl_half.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double ek_noise(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return (double)(bits >> 11) * 0x1p-52 - 1;
}

double ek_epsilon_of(ekiln_dtype dtype)
{
    static const double epsilons[] = {[EKILN_F32] = FLT_EPSILON,
                                      [EKILN_F64] = DBL_EPSILON,
                                      [EKILN_F16] = 0x1p-10,
                                      [EKILN_BF16] = 0x1p-7};
    return epsilons[dtype];
}

typedef union single {
    float value;
    uint32_t bits;
} single;

static void put(void *array, ekiln_dtype dtype, size_t at, double value)
{
    const single narrow = {(float)value};
    if (dtype == EKILN_F64)
        ((double *)array)[at] = value;
    else if (dtype == EKILN_F32)
        ((float *)array)[at] = narrow.value;
    else
        ((uint16_t *)array)[at] = dtype == EKILN_F16 ? cl_half_from_float(narrow.value, CL_HALF_RTZ)
                                                     : (uint16_t)(narrow.bits >> 16);
}

static double get(const void *array, ekiln_dtype dtype, size_t at)
{
    if (dtype <= EKILN_F64)
        return dtype == EKILN_F64 ? ((const double *)array)[at] : ((const float *)array)[at];
    const uint16_t bits = ((const uint16_t *)array)[at];
    /* Khronos' function overflows an int on the sign bit. */
    return dtype == EKILN_F16 ? (bits >> 15 ? -1.0 : 1.0) * cl_half_to_float(bits & 0x7fff)
                              : (single){.bits = (uint32_t)bits << 16}.value;
}

static char *staging_for(ek_stream *stream, size_t bytes)
{
    char *staging = stream->status == EKILN_OK ? malloc(bytes) : NULL;
    if (!staging)
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "make room for numbers");
    return staging;
}

void ek_send_numbers(ek_stream *stream, ek_buffer *to, ekiln_dtype dtype, size_t count,
                     const double *from)
{
    const size_t bytes = count * ekiln_dtype_bytes(dtype);
    char *staging = staging_for(stream, bytes);
    for (size_t i = 0; staging && i < count; i++)
        put(staging, dtype, i, from[i]);
    ek_write(stream, ek_reserve(stream, to, bytes), bytes, staging);
    free(staging);
}

void ek_fetch_numbers(ek_stream *stream, const ek_buffer *from, ekiln_dtype dtype, size_t count,
                      double *to)
{
    const size_t bytes = count * ekiln_dtype_bytes(dtype);
    char *staging = staging_for(stream, bytes);
    if (staging && ek_read(stream, from->memory, bytes, staging) == EKILN_OK)
        for (size_t i = 0; i < count; i++)
            to[i] = get(staging, dtype, i);
    free(staging);
}

void ek_send_noise(ek_stream *stream, ek_buffer *to, ekiln_dtype dtype, size_t count)
{
    const size_t period = 4093;
    const size_t bytes = count * ekiln_dtype_bytes(dtype);
    char *staging = staging_for(stream, bytes);
    for (size_t i = 0; staging && i < count && i < period; i++)
        put(staging, dtype, i, ek_noise(i));
    for (size_t done = period * ekiln_dtype_bytes(dtype); staging && done < bytes; done *= 2)
        memcpy(staging + done, staging, done < bytes - done ? done : bytes - done);
    ek_write(stream, ek_reserve(stream, to, bytes), bytes, staging);
    free(staging);
}

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double ek_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
