/* Making and preparing the plan that a job's options describe. */
#ifndef EK_JOBS_REHEARSE_H
#define EK_JOBS_REHEARSE_H

#include "src/ops/spec.h"
#include "src/runtime/trace.h"

/* Adds the plan's kernels to the survey. A job of cones stands for a batch of them. */
ekiln_status ek_rehearse(ek_survey *survey, const ek_job *job);

#endif
