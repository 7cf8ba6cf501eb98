/* Devices by name, so that their kernels can be read and checked where they are absent. */
#ifndef KG_PROFILES_H
#define KG_PROFILES_H

#include "kernelgen/profile.h"

typedef struct kg_named_profile {
    const char *name;
    kg_profile profile;
} kg_named_profile;

/* Ends with a row that has no name. */
extern const kg_named_profile KG_PROFILES[];

#endif
