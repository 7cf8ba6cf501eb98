/* Projecting a class of small members by Jacobi's method, in one kernel. That kernel measures its
 * own error, so each of its programs first answers known problems. */
#ifndef EK_OPS_PSD_BATCHED_JACOBI_H
#define EK_OPS_PSD_BATCHED_JACOBI_H

#include "src/ops/psd/batched.h"

/* Whether the program for this arithmetic fits the device, and passes its self-test. */
bool ek_jacobi_serves(ekiln_psd *plan, ek_class *class, bool f64);

/* Whether no member of the class is expected to need another route. NULL is no class. */
bool ek_jacobi_settles(const ekiln_psd *plan, const ek_class *class);

/* Only enqueues. */
void ek_jacobi_crowd(ekiln_psd *plan, const ek_request *run, ek_crowd all, bool f64);

#endif
