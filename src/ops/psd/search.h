/* Deflating, filtering and checking, over and over, until a filter's result is good enough or
 * nothing is left to try. */
#ifndef EK_OPS_PSD_SEARCH_H
#define EK_OPS_PSD_SEARCH_H

#include "src/ops/psd/problem.h"
#include "src/spectral/deflate.h"

/* Leaves the spectrum in the plan's work. */
ekiln_status ek_sketch_problem(ekiln_psd *plan, const ek_problem *problem,
                               const ek_deflation *deflation);

/* For a problem that has been sketched. It finds no solution where the exact solver is cheaper than
 * the next filter, or no filter is left. */
ekiln_status ek_search(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                       ek_solution *solution);

#endif
