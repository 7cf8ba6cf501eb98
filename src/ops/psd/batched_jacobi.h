/* Projecting a bucket of small items by Jacobi's method, in one kernel. That kernel measures its
 * own error, so each of its programs first answers known problems. */
#ifndef EK_OPS_PSD_BATCHED_JACOBI_H
#define EK_OPS_PSD_BATCHED_JACOBI_H

#include "src/ops/psd/launch.h"

/* Whether the program for this arithmetic fits the device, and passes its self-test. */
bool ek_jacobi_serves(ekiln_psd *plan, ek_bucket *bucket, kg_type type);

/* Whether no item of the bucket is expected to need another route. NULL is no bucket. */
bool ek_jacobi_settles(const ekiln_psd *plan, const ek_bucket *bucket);

/* Only enqueues. */
void ek_jacobi_batch(ekiln_psd *plan, const ek_request *run, ek_batch all, kg_type type);

#endif
