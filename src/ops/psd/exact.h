/* The exact solver for one matrix: a dense eigendecomposition, in f64 where the device has it. */
#ifndef EK_OPS_PSD_EXACT_H
#define EK_OPS_PSD_EXACT_H

#include "src/ops/psd/problem.h"

/* The smaller of B's positive and negative parts, which has less to round. */
typedef struct ek_exact_part {
    int side;
    ek_packed matrix; /* with no memory if the part is empty */
    ek_parts parts;
    double error;
} ek_exact_part;

/* For a problem that has been scanned. Puts the spectrum in the report. */
ekiln_status ek_find_part(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                          ek_exact_part *found);

/* Whether the plan may take it at its present order, and has the memory. */
bool ek_exact_is_open(const ekiln_psd *plan);

#endif
