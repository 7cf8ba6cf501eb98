/* Making a projection's plan, and its jobs in manifests. */
#ifndef EK_OPS_PSD_CREATE_H
#define EK_OPS_PSD_CREATE_H

#include "src/ops/psd/plan.h"

extern const ek_form EK_PSD_FORM;

/* With the same options and cones. */
ekiln_status ek_psd_create_twin(ekiln_context *context, const ekiln_psd *plan, ekiln_psd **twin);

#endif
