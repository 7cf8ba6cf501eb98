/* One matrix, from the scan to the written result and its report. */
#ifndef EK_OPS_PSD_PROJECT_H
#define EK_OPS_PSD_PROJECT_H

#include "src/ops/psd/problem.h"

/* The report starts fresh. Returns EKILN_OK or EKILN_MISSED only after writing the result. */
ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report);

#endif
