/* One member through the whole pipeline. */
#ifndef EK_OPS_PSD_SINGLE_H
#define EK_OPS_PSD_SINGLE_H

#include "src/ops/psd/request.h"

/* Records its outcome in the request. */
void ek_project_alone(ekiln_psd *plan, ek_request *run, size_t slot);

/* Copies a cone of the plan's present order from the vector to the plan's matrix for it, which it
 * returns, or back. */
ekiln_view ek_repack(ekiln_psd *plan, const ekiln_view *vector, uint64_t offset, bool packs);

#endif
