/* The vendors' matrix instructions in plain OpenCL C, so that any device runs their kernels. */
#ifndef TEST_INSTRUCTIONS_H
#define TEST_INSTRUCTIONS_H

#include "kernelgen/vendor/mma.h"

typedef enum stand_in {
    FAITHFUL,
    FLUSHING, /* takes subnormal halves for 0, as gfx90a does */
    /* Adds nonsense, but has no barrier that could hide a race in the kernel around it. */
    STUB
} stand_in;

/* The same entry of the table, with its instruction replaced. */
kg_mma emulated_instruction(const kg_mma *mma, stand_in kind);

/* It has the instruction's descriptors, swizzle and sums. Copies need no waiting, so the signals
 * between a kernel's warps are not tested. */
const kg_wgmma *emulated_wgmma(stand_in kind);

#endif
