/* A matrix's negative part from its lowest Ritz pairs. With R their residual, the error is at most
 * sqrt(2) |R| whatever the gaps, if no negative eigenvalue lies outside their span (Goulart,
 * Nakatsukasa and Rontsis, "Accuracy of approximate projection to the semidefinite cone", 2020). */
#ifndef EK_SPECTRAL_NEGATIVE_PART_H
#define EK_SPECTRAL_NEGATIVE_PART_H

#include "src/spectral/subspace.h"

typedef struct ek_negative_part {
    size_t rank;
    size_t counted; /* those pairs, and the next ones that may yet turn negative */
    double norm, trace;
    double error;
    double edge; /* as ek_block_edge has it */
    /* A negative eigenvector outside the counted pairs has at least this part of its square outside
     * the whole block. */
    double exposure;
} ek_negative_part;

ek_negative_part ek_negative_part_of(const ek_ritz_pairs *pairs, size_t count);

/* Filters Gaussian probes outside the block, where any negative eigenvalue would make them grow.
 * One escapes twice in 10^9 times. It uses up the shifted copy. */
ekiln_status ek_nothing_is_hidden(ek_subspace *s, const ek_negative_part *part, uint64_t seed,
                                  unsigned most_degree, bool *proved);

#endif
