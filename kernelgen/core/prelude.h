/* Device code that many kernels share. */
#ifndef KG_CORE_PRELUDE_H
#define KG_CORE_PRELUDE_H

#include "kernelgen/core/source.h"

/* Defines NAME, NAME2 to NAME8 and to_NAME8 as float or double. */
void kg_type(kg_source *source, const char *name, bool f64);

/* Defines `real`, the type that a kernel computes in, and helpers for blocks of 8 x 8 of them. */
void kg_real(kg_source *source, bool f64);

/* Defines FLUSHES, which is 1 if the device takes subnormal numbers of this type for 0, and
 * IS_FLUSHED(x), which tells those from 0 by their bits. */
void kg_subnormals(kg_source *source, const kg_profile *profile, bool f64);

/* Begins a kernel whose groups each reduce along a long row: `real`, then group_sum and group_max,
 * which every item must call. */
void kg_begin_reduction(kg_source *source, const kg_profile *profile, const char *name, bool f64);

#endif
