/* Sketching, deflating, filtering and checking, over and over, until a filter's result is good
 * enough or nothing is left to try. */
#ifndef EK_OPS_PSD_SEARCH_H
#define EK_OPS_PSD_SEARCH_H

#include "src/ops/psd/problem.h"
#include "src/spectral/check.h"

typedef struct ek_attempt {
    ek_design design;
    ek_filtered filtered;
    ek_findings findings;
    bool yields_to_exact; /* that solver is cheaper than the next filter, or no filter is left */
} ek_attempt;

/* Leaves the chosen attempt's matrices in the workspace, and adds its work to the report. */
ekiln_status ek_search(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                       ek_attempt *chosen, ek_deflation *deflation);

#endif
