/* The step that applies a Hadamard transform's factor: unrolled if it is small, and otherwise a
 * loop over a table. */
#ifndef KG_HADAMARD_FACTOR_H
#define KG_HADAMARD_FACTOR_H

#include "kernelgen/core/source.h"
#include "kernelgen/hadamard/pass_spec.h"

void kg_define_factor(kg_source *source, const kg_profile *profile, const kg_hadamard_pass *pass);

/* Opens a loop over tasks, and gives each its `first` index, `live`, and its finished parts `v`, of
 * which the first `parts` are in the row. */
void kg_table_product(kg_source *source);

/* The table that the pass reads, if any, with a bit for each -1. It must start zeroed. */
size_t kg_factor_table_bytes(const kg_profile *profile, const kg_hadamard_pass *pass);
void kg_fill_factor_table(const kg_profile *profile, const kg_hadamard_pass *pass,
                          const int8_t *factor, uint32_t *table);

#endif
