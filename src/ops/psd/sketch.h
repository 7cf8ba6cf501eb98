/* Steps 1 and 2: a first look at the entries, and at the spectrum. */
#ifndef EK_OPS_PSD_SKETCH_H
#define EK_OPS_PSD_SKETCH_H

#include "src/ops/psd/problem.h"

/* Leaves kg_scan's terms in the plan's host_numbers. */
ekiln_status ek_scan(ekiln_psd *plan, const ek_operand *a);

/* Fills the plan's spectrum. The basis stays on the device for ek_sketch_ritz_vectors. */
ekiln_status ek_sketch(ekiln_psd *plan, const ek_packed *matrix, uint64_t seed);

/* Fills `out` with mixtures of the last sketch's Ritz vectors for magnitudes above `cut`. */
ekiln_status ek_sketch_ritz_vectors(ekiln_psd *plan, double cut, ek_vectors out);

#endif
