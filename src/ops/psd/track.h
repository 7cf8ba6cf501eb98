/* The warm subspace path: following the few eigenvectors of one side from run to run. */
#ifndef EK_OPS_PSD_TRACK_H
#define EK_OPS_PSD_TRACK_H

#include "src/ops/psd/problem.h"
#include "src/ops/psd/warm.h"

/* The set that a warm start keeps at this order. It has no rows where the plan tracks nothing. */
ek_matrix ek_reserve_tracked(ekiln_psd *plan, ek_warm *warm, kg_type type, size_t order);

/* For a problem that has been sketched. Unless it is solved, the solution stays as it is. */
ekiln_status ek_try_subspace(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                             ek_solution *solution);

#endif
