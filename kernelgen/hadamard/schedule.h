/* Cutting a Hadamard transform into passes for a device. */
#ifndef KG_HADAMARD_SCHEDULE_H
#define KG_HADAMARD_SCHEDULE_H

#include "kernelgen/hadamard/pass_spec.h"

typedef struct kg_hadamard_schedule {
    unsigned count;
    bool carries; /* 16-bit rows wait between passes in f32, so they need a buffer for that */
    kg_hadamard_pass passes[KG_MOST_PASSES];
} kg_hadamard_schedule;

void kg_schedule_hadamard(const kg_profile *profile, const kg_hadamard_spec *spec,
                          kg_hadamard_schedule *schedule);

#endif
