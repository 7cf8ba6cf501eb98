/* Projecting one item by itself. */
#ifndef EK_OPS_PSD_SINGLE_H
#define EK_OPS_PSD_SINGLE_H

#include "src/ops/psd/request.h"

/* Records the outcome in the request. */
void ek_project_single(ekiln_psd *plan, ek_request *run, size_t slot);

#endif
