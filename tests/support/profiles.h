/* Contexts that run a GPU's kernels on whatever device there is. For tests that link `internals`.
 */
#ifndef TEST_PROFILES_H
#define TEST_PROFILES_H

#include "kernelgen/vendor/profiles.h"
#include "src/runtime/context.h"
#include "tests/support/fixture.h"

/* A small GPU, whose sub-groups have this many lanes, or that has none. Intel's CPU runtime has
 * real sub-groups of every width. Elsewhere they are emulated. */
static inline ekiln_context *small_gpu_context(unsigned lanes, uint64_t avoided_features)
{
    ekiln_context *context = context_without(EKILN_FEATURE_MATRIX_UNITS | avoided_features);
    kg_profile *profile = &context->device.profile;
    profile->emulated = !(profile->is_cpu && profile->vendor == KG_INTEL);
    profile->is_cpu = false;
    profile->max_group_size = 256;
    profile->local_bytes = 32768;
    profile->lanes = lanes;
    return context;
}

/* PoCL 7.1 crashes on a GPU's general product, and miscompiles emulated shuffles in a caller's
 * loop, unless POCL_WORK_GROUP_METHOD is cbs. Its own profile has neither. */
static inline void skip_on_current_pocl(void)
{
    if (test_context->device.profile.quirks.repeats_lone_items && !getenv("POCL_WORK_GROUP_METHOD"))
        skip();
}

#endif
