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

#endif
