/* One matrix, from the scan to the written result and its report. */
#ifndef EK_OPS_PSD_PROJECT_H
#define EK_OPS_PSD_PROJECT_H

#include "src/ops/psd/problem.h"

/* The report starts fresh. Returns EKILN_OK or EKILN_MISSED only after writing the result. */
ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report);

/* The exact rung alone, for a problem that has been scanned. The report is in the problem's units.
 */
ekiln_status ek_project_exactly(ekiln_psd *plan, const ek_problem *problem,
                                ekiln_psd_report *report);

/* The plan's operand, with no view yet. */
ek_operand ek_plan_operand(const ekiln_psd *plan);

#endif
