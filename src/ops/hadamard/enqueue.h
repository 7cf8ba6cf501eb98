/* The launches of a run, and how many rows each takes. */
#ifndef EK_OPS_HADAMARD_ENQUEUE_H
#define EK_OPS_HADAMARD_ENQUEUE_H

#include "src/ops/hadamard/plan.h"

/* The rows that fit in `bytes`, from one up to the plan's batch. */
size_t ek_hadamard_rows_within(const ekiln_hadamard *plan, uint64_t bytes, size_t element_bytes);

/* The most rows for one call of ek_hadamard_enqueue. */
size_t ek_hadamard_slice(const ekiln_hadamard *plan);

size_t ek_hadamard_carry_bytes(const ekiln_hadamard *plan);

/* Rows are `stride` apart. The table and the carry must be in place. */
void ek_hadamard_enqueue(ekiln_hadamard *plan, const ekiln_view *x, const ekiln_view *y,
                         size_t rows, double scale);

#endif
