/* Projecting whole buckets of items at once. */
#ifndef EK_OPS_PSD_BATCHED_H
#define EK_OPS_PSD_BATCHED_H

#include "src/ops/psd/request.h"

/* Records the items that it settles. The others keep KG_TRY_HARDER in the plan's verdicts. */
ekiln_status ek_project_batched(ekiln_psd *plan, ek_request *run);

#endif
