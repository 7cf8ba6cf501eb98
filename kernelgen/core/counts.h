/* Arithmetic on counts, for generators and the host alike. */
#ifndef KG_CORE_COUNTS_H
#define KG_CORE_COUNTS_H

#include <stddef.h>

/* How many pieces of this size hold the count. */
static inline size_t kg_pieces(size_t count, size_t piece)
{
    return (count + piece - 1) / piece;
}

static inline size_t kg_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t kg_most(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The largest power of two that is at most `limit`, or 1. */
static inline size_t kg_power_within(size_t limit)
{
    size_t power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

#endif
