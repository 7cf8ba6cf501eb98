/* The inside of ekiln_hadamard. */
#ifndef EK_OPS_HADAMARD_PLAN_H
#define EK_OPS_HADAMARD_PLAN_H

#include "kernelgen/hadamard/schedule.h"
#include "src/ops/plan.h"
#include "src/runtime/buffer.h"

#include <eigenkiln/hadamard.h>

struct ekiln_hadamard {
    ek_stream stream;
    ekiln_hadamard_options options; /* its table is `factor` */
    int8_t *factor;                 /* already transposed, if that was asked for */
    kg_hadamard_schedule schedule;
    bool prepared;

    ek_buffer table;   /* the factor, as the last pass reads it */
    ek_buffer carry;   /* rows of a 16-bit type, in f32 between passes */
    ek_buffer staging; /* rows of a host array */
};

/* The one that applies the factor. */
static inline const kg_hadamard_pass *ek_hadamard_last_pass(const ekiln_hadamard *plan)
{
    return &plan->schedule.passes[plan->schedule.count - 1];
}

static inline bool ek_hadamard_is_empty(const ekiln_hadamard *plan)
{
    return plan->options.length == 0 || plan->options.batch == 0;
}

void ek_hadamard_schedule(ekiln_hadamard *plan, bool allow_matrix_units);

ekiln_engine ek_hadamard_engine(const ekiln_hadamard *plan);

#endif
