/* A driver may allow a kernel a smaller group, or less local memory, than it reports for the
 * device. The context then lowers its profile's limits, so that generators write smaller kernels.
 */
#ifndef EK_RUNTIME_LIMITS_H
#define EK_RUNTIME_LIMITS_H

#include "src/runtime/context.h"

/* Takes the limits that a pack or the cache has from an earlier process. */
void ek_limits_load(ekiln_context *context);

/* Adds them, if there are any, to the records of a pack. */
void ek_limits_record(const ekiln_context *context, ek_records *records);

/* Builds the program, and asks the driver whether its kernel fits. `start` makes its first launch.
 * A failure may have lowered the context's limits. */
typedef ekiln_status ek_kernel_start(void *user);
ekiln_status ek_build_within_limits(ekiln_context *context, const kg_profile *profile,
                                    const kg_source *source, cl_kernel *kernel,
                                    ek_kernel_start *start, void *user);

#endif
