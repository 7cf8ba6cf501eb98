/* A kernel that does nothing but hold most of the profile's local memory in a static array, to
 * learn whether the driver allows that. It takes no spec. */
#ifndef KG_CORE_LOCAL_ARRAY_H
#define KG_CORE_LOCAL_ARRAY_H

#include "kernelgen/core/source.h"

kg_generator kg_local_array;

#endif
