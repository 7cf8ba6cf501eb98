/* The contests of strided products in one type: for each class of shapes, every square tile on FMAs
 * and on matrix units. */
#ifndef EK_JOBS_TUNE_GENERAL_H
#define EK_JOBS_TUNE_GENERAL_H

#include "src/jobs/tune/products.h"

ekiln_status ek_tune_general(ek_arena *arena, kg_type type);

#endif
