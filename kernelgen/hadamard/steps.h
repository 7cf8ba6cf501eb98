/* Cutting one pass of a Hadamard transform into steps. */
#ifndef KG_HADAMARD_STEPS_H
#define KG_HADAMARD_STEPS_H

#include "kernelgen/hadamard/pass_spec.h"

enum {
    KG_LINE_BYTES = 128 /* what adjacent items should read or write together */
};

/* Needs the pass's types and shape. */
void kg_choose_steps(const kg_profile *profile, const kg_hadamard_spec *spec,
                     kg_hadamard_pass *pass);

/* The sums that an item keeps in registers. */
static inline unsigned kg_task_size(const kg_profile *profile, kg_type type)
{
    return (profile->is_cpu || profile->registers >= 255 ? 256 : 128) / kg_sum_bytes(type);
}

static inline unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static inline unsigned most(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

/* The largest power of two that is at most `limit`, or 1. */
static inline unsigned power_within(unsigned limit)
{
    unsigned power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

/* The least share that takes no more turns over `count` things than `largest` does. */
static inline unsigned even_share(unsigned count, unsigned largest)
{
    return kg_ceiling(count, kg_ceiling(count, largest));
}

#endif
