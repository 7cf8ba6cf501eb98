/* Projecting whole classes of members at once. */
#ifndef EK_OPS_PSD_BATCHED_H
#define EK_OPS_PSD_BATCHED_H

#include "src/ops/psd/request.h"
#include "src/runtime/kernel.h"

/* Members for one launch: part of a table, or without one, of a batch. */
typedef struct ek_crowd {
    size_t order;
    cl_mem table;
    size_t first, count;
    bool is_last; /* a result is written even if it misses */
} ek_crowd;

/* Records the members that it settles. The others keep KG_TRY_HARDER in the plan's verdicts. */
ekiln_status ek_project_together(ekiln_psd *plan, ek_request *run);

uint64_t ek_together_bytes(const ekiln_psd *plan);

kg_members_spec ek_members_spec(const ekiln_psd *plan, bool f64);

/* Launches a kernel whose arguments are MEMBER_PARAMETERS, then `own`. */
void ek_launch_on_crowd(ekiln_psd *plan, const ek_request *run, const ek_crowd *crowd,
                        const ek_call *own);

#define EK_LAUNCH_ON_CROWD(plan, run, crowd, generator, spec, groups, ...)                         \
    do {                                                                                           \
        const ek_arg own_args[] = {__VA_ARGS__};                                                   \
        ek_launch_on_crowd((plan), (run), (crowd),                                                 \
                           &(ek_call){(generator), (spec), sizeof *(spec), (groups), own_args,     \
                                      sizeof own_args / sizeof *own_args});                        \
    } while (0)

#endif
