/* The PTX that only Hadamard passes use. */
#ifndef KG_HADAMARD_NVIDIA_H
#define KG_HADAMARD_NVIDIA_H

#include "kernelgen/core/source.h"

enum {
    KG_UNIT_LANES = 32
};

/* Defines widen1 to widen8 and narrow1 to narrow8, if the device converts two numbers at once. */
bool kg_pair_conversions(kg_source *source, const kg_profile *profile, bool bf16);

/* Defines PREFETCH_ROW, a statement that asks for the row `ahead` groups on to be cached. */
void kg_define_prefetch(kg_source *source, const kg_profile *profile, unsigned ahead);

bool kg_has_tile_product(const kg_profile *profile);

/* Needs ONES, the bits of two 16-bit numbers. Emulated where the lanes are. Defines:
 *
 *     product(a, b, sums)          mma.m16n8k16 on f16 or bf16. Lane 4g + t holds rows g and g + 8
 *                                  of A by turns, column g of B, and columns 2t and 2t + 1 of rows
 *                                  g and g + 8 of the sums. Its four terms depend on t alone.
 *     halves_of(low, high, which)  the lower or the upper halves of two words
 *     signed_ones(signs)           ONES, with the signs in bits 15 and 31 */
void kg_define_tile_product(kg_source *source, const kg_profile *profile, bool f16);

#endif
