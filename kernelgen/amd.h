/* All of AMD's builtins that the generators use. */
#ifndef KG_AMD_H
#define KG_AMD_H

#include "kernelgen/mma.h"

/* read_bits and xor_bits, for kg_lanes. */
void kg_amd_shuffles(kg_source *source);

#endif
