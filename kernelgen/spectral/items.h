/* What the kernels of cones.h share. */
#ifndef KG_SPECTRAL_ITEMS_H
#define KG_SPECTRAL_ITEMS_H

#include "kernelgen/spectral/batched.h"

/* Defines `element`, `wide` (the wider of it and `real`), ROOT_TWO and packed_line. */
void kg_member_types(kg_source *source, const kg_members_spec *spec);

/* Defines those, MEMBER_PARAMETERS, MEMBER(number) for a `member`, and how to read, judge and write
 * one. Needs the numerics of Jacobi. */
void kg_members(kg_source *source, const kg_profile *profile, const kg_members_spec *spec);

#endif
