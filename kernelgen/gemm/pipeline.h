/* The loop that products share: operands go from memory through registers to panels in local
 * memory, DEPTH terms at a step, and the panels are multiplied. */
#ifndef KG_GEMM_PIPELINE_H
#define KG_GEMM_PIPELINE_H

#include "kernelgen/core/source.h"

typedef struct kg_pipeline {
    unsigned buffers; /* sets of panels: 1 or 2 */
    unsigned restart; /* sums restart after this many terms, a power of two; 0 for never */
    bool prefetches;  /* the next step waits in registers while this one is multiplied */
    bool staggered;   /* half of the group stages while the other half multiplies */
    bool one_step;    /* the depth is never more, which saves the registers of a loop */
} kg_pipeline;

/* Defines BUFFERS and
 *
 *     accumulate(sum totals[SUMS], local panels buffers[BUFFERS], const operands *, uint depth,
 *                local uint *lane_space)
 *
 * which takes at least one step, and unless that is known to be all, leaves the panels free. It
 * needs those types, `fetched`, DEPTH, and
 *
 *     fetch(fetched *, const operands *, uint term)    which may be asked for terms past the last
 *     stage(local panels *, fetched *)
 *     multiply(sum sums[SUMS], local const panels *, local uint *lane_space) */
void kg_accumulate(kg_source *source, const kg_pipeline *pipeline);

#endif
