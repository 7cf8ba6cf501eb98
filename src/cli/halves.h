/* f16 and bf16 on the host. */
#ifndef CLI_HALVES_H
#define CLI_HALVES_H

#include <CL/cl_half.h>
#include <eigenkiln/eigenkiln.h>
#include <math.h>
#include <string.h>

static inline double from_16_bits(uint16_t bits, ekiln_dtype dtype)
{
    /* Khronos' function overflows an int on the sign bit, so it gets only the magnitude. */
    if (dtype == EKILN_F16)
        return (bits & 0x8000 ? -1.0 : 1.0) * cl_half_to_float(bits & 0x7fff);
    const uint32_t wide = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

/* Rounds to the nearest, with ties to even. */
static inline uint16_t to_16_bits(double value, ekiln_dtype dtype)
{
    if (dtype == EKILN_F16)
        return cl_half_from_double(value, CL_HALF_RTE);
    const int last_place = isnormal(value) && ilogb(value) > -126 ? ilogb(value) - 7 : -133;
    const float rounded = (float)ldexp(nearbyint(ldexp(value, -last_place)), last_place);
    uint32_t wide;
    memcpy(&wide, &rounded, sizeof wide);
    return (uint16_t)(wide >> 16);
}

#endif
