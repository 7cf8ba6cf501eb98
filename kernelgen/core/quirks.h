/* Works around the faults of drivers, for every kernel at once, so that generators need not know
 * of them. */
#ifndef KG_CORE_QUIRKS_H
#define KG_CORE_QUIRKS_H

#include "kernelgen/core/source.h"

/* Writes the program that the profile's driver gets. Its launch must follow the quirks:
 *
 *     miscounts_wider_grids   groups are counted along the third dimension
 *     repeats_lone_items      the source's group size may be 2 where the generator's was 1
 *     loop_limit              the kernel has a last argument `global int *loops_were_cut`, which
 *                             it sets to 1 if a loop may have been cut short */
void kg_generate(kg_source *source, kg_generator *generator, const kg_profile *profile,
                 const void *spec);

#endif
