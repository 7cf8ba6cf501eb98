/* Device code that many kernels share. */
#ifndef KG_PRELUDE_H
#define KG_PRELUDE_H

#include "kernelgen/source.h"

/* Defines NAME, NAME2 to NAME8 and to_NAME8 as float or double. */
void kg_type(kg_source *source, const char *name, bool f64);

/* Defines `real`, the type that a kernel computes in, and helpers for blocks of 8 x 8 of them. */
void kg_real(kg_source *source, bool f64);

/* group_sum and group_max, for every item of a group of at least 16. Needs `real`. */
void kg_group_reductions(kg_source *source);

/* The size of a group that sums along one long row. */
unsigned kg_reduction_group(const kg_profile *profile);

#endif
