/* Finding the kernels of a whole job, whose ranges may hold far too many sizes to try each. */
#ifndef EK_JOBS_SWEEP_H
#define EK_JOBS_SWEEP_H

#include "src/cache/manifest.h"
#include "src/runtime/trace.h"

/* Adds the job's kernels to the trace. A failure names the job's file and line. */
ekiln_status ek_sweep(ek_trace *trace, const ek_listed_job *job);

/* The same under each of these tunings in turn. */
ekiln_status ek_sweep_tuned(ek_trace *trace, const ek_listed_job *job, const ek_tuning *tunings,
                            size_t count);

#endif
