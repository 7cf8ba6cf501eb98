/* For tests that link `internals`. */
#ifndef TEST_COSTS_H
#define TEST_COSTS_H

#include "src/runtime/context.h"
#include "tests/support/fixture.h"

/* One whose choices weigh only arithmetic on FMAs, so that small matrices take the ways of large
 * ones on any device. */
static inline ekiln_context *context_without_latency(uint64_t avoided_features)
{
    static kg_costs costs;
    ekiln_context *context = context_without(EKILN_FEATURE_MATRIX_UNITS | avoided_features);
    costs = *context->device.profile.costs;
    costs.launch = costs.dense_call = costs.tridiagonal_column = 0;
    context->device.profile.costs = &costs;
    return context;
}

#endif
