/* Launching a kernel on many items at once. */
#ifndef EK_OPS_PSD_LAUNCH_H
#define EK_OPS_PSD_LAUNCH_H

#include "src/ops/psd/request.h"
#include "src/runtime/kernel.h"

/* Items for one launch: part of a table, or without one, of a batch. */
typedef struct ek_batch {
    size_t order;
    cl_mem table;
    size_t first, count;
    bool is_last; /* a result is written even if it misses */
} ek_batch;

kg_items_spec ek_items_spec(const ekiln_psd *plan, kg_type type);

/* Launches a kernel whose arguments are ITEM_PARAMETERS, then `own`. */
void ek_launch_on_batch(ekiln_psd *plan, const ek_request *run, const ek_batch *batch,
                        const ek_call *own);

#define EK_LAUNCH_ON_BATCH(plan, run, batch, generator, spec, groups, ...)                         \
    do {                                                                                           \
        const ek_arg own_args[] = {__VA_ARGS__};                                                   \
        ek_launch_on_batch((plan), (run), (batch),                                                 \
                           &(ek_call){(generator), (spec), sizeof *(spec), (groups), own_args,     \
                                      sizeof own_args / sizeof *own_args});                        \
    } while (0)

#endif
