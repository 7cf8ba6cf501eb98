/* Contexts that run a named profile's kernels on whatever device there is. */
#ifndef TEST_EMULATION_H
#define TEST_EMULATION_H

#include "tests/kernelgen/instructions.h"
#include "tests/support/profiles.h"

typedef struct emulation {
    ekiln_context *context;
    kg_mma units[KG_OPERAND_TYPES]; /* the context's profile points at these */
    int warnings;
    char last_warning[256];
} emulation;

/* Skips the test on a device that is too small for the profile. */
void begin_emulation(emulation *e, const char *profile, stand_in kind);

#endif
