/* The PTX that only Hadamard passes use. */
#ifndef KG_HADAMARD_NVIDIA_H
#define KG_HADAMARD_NVIDIA_H

#include "kernelgen/core/type.h"

/* Defines widen1 to widen8 and narrow1 to narrow8, if the device converts two numbers at once. */
bool kg_pair_conversions(kg_source *source, const kg_profile *profile, kg_type type);

/* Defines PREFETCH_ROW, a statement that asks for the row `ahead` groups on to be cached. */
void kg_define_prefetch(kg_source *source, const kg_profile *profile, unsigned ahead);

/* Needs ONES, the bits of two 16-bit numbers. On any device, it defines:
 *
 *     halves_of(low, high, which)  the lower or the upper halves of two words
 *     signed_ones(signs)           ONES, with the signs in bits 15 and 31 */
void kg_define_pair_shuffles(kg_source *source, const kg_profile *profile);

#endif
