/* Input that is its own projection, or whose projection is 0, within the bound. */
#ifndef EK_OPS_PSD_DEFINITE_H
#define EK_OPS_PSD_DEFINITE_H

#include "src/ops/psd/problem.h"

/* For a problem that has been sketched. Unless it is solved, the solution stays as it is. */
ekiln_status ek_try_definite(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                             ek_solution *solution);

#endif
