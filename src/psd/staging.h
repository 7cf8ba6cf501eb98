/* Carrying host arrays to the device and back. On a device without f64, doubles are scaled and
 * narrowed on the way. */
#ifndef EK_STAGING_H
#define EK_STAGING_H

#include "src/psd/problem.h"

/* Makes the plan's staging buffer the problem's input and result. */
ekiln_status ek_stage_in(ekiln_psd *plan, ek_problem *problem, const void *a, size_t leading);

ekiln_status ek_stage_out(ekiln_psd *plan, const ek_problem *problem, void *result, size_t leading);

static inline bool ek_plan_narrows(const ekiln_psd *plan)
{
    return plan->options.dtype == EKILN_F64 && !plan->stream.profile->has_f64;
}

#endif
