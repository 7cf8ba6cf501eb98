/* Proves a vendor's shuffles before any kernel relies on them. */
#ifndef EK_RUNTIME_LANE_TEST_H
#define EK_RUNTIME_LANE_TEST_H

#include "src/runtime/context.h"

/* NVIDIA's have run on hardware, and are spared the cost. */
static inline bool ek_tests_lanes(const kg_profile *profile)
{
    return profile->lanes && profile->vendor != KG_NVIDIA;
}

/* For a context that no other thread has yet. If they do not build or answer wrongly, it logs why
 * and takes the lanes out of the profile, so that kernels use local memory. */
ekiln_status ek_self_test_lanes(ekiln_context *context);

/* Adds the verdict, if there is one, to the records of a pack. */
void ek_record_lane_verdict(const ekiln_context *context, ek_records *records);

#endif
