/* The sign filter on many matrices of middle size, whose products run side by side. There is no
 * sketch: the radius is the Frobenius norm, and the error is measured in full, not with probes. */
#ifndef EK_OPS_PSD_BATCHED_FILTER_H
#define EK_OPS_PSD_BATCHED_FILTER_H

#include "src/ops/psd/batched.h"

/* The first effort suits a Gaussian matrix, the second any spectrum, and the third takes f64. */
unsigned ek_filter_efforts(const ekiln_psd *plan);

/* Only enqueues. Describes the filter in `method`, and adds to its products and attempts. */
void ek_filter_crowd(ekiln_psd *plan, const ek_request *run, ek_class *class, const ek_crowd *all,
                     unsigned effort, ekiln_psd_report *method);

/* What it reserves in each of the plan's matrices, and beside them. */
size_t ek_filter_matrix_bytes(const ekiln_psd *plan);
size_t ek_filter_other_bytes(const ekiln_psd *plan);

#endif
