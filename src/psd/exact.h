/* The exact rung: an eigendecomposition on the host. */
#ifndef EK_EXACT_H
#define EK_EXACT_H

#include "src/psd/problem.h"

/* Scans, projects and writes a problem that is fresh from the caller. The report's figures are in
 * the problem's units. */
ekiln_status ek_project_exactly(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report);

/* The buffer that the matrix passes through, because the caller's may be closed to the host. */
ekiln_view ek_exact_copy(ekiln_psd *plan, const ek_operand *a);

#endif
