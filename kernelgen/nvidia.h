/* All the PTX that the generators use. */
#ifndef KG_NVIDIA_H
#define KG_NVIDIA_H

#include "kernelgen/mma.h"

/* from_halves and to_halves, two at a time. From sm_80 on. */
void kg_nvidia_half_conversions(kg_source *source);

/* read_bits and xor_bits, for kg_lanes. */
void kg_nvidia_shuffles(kg_source *source);

/* The device's best instruction for doubles, bf16 or else halves, or NULL. */
const kg_mma *kg_nvidia_mma(const kg_profile *profile, bool f64, bool bf16);

/* Hopper's barriers in local memory, and the bulk copies that signal them. */
void kg_nvidia_async_copies(kg_source *source);

/* wgmma128 and wgmma256 with their fences, and the patch that the program then needs. */
void kg_nvidia_wgmma(kg_source *source);

#endif
