/* The contests of the filter's products in one precision: the tile on FMAs for each filling of the
 * device, and then the kernels against each other. */
#ifndef EK_JOBS_TUNE_FILTER_H
#define EK_JOBS_TUNE_FILTER_H

#include "src/jobs/tune/products.h"

ekiln_status ek_tune_filter(ek_arena *arena, ekiln_precision precision);

#endif
