/* For functions that the linker's --wrap puts between the library and a driver. */
#ifndef TEST_MOCK_H
#define TEST_MOCK_H

#include "tests/support/factors.h"
#include "tests/support/profiles.h"

#define REAL(name) __real_##name

/* The function's body follows. */
#define MOCK(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

static inline void count_warning(void *user, ekiln_log_level level, const char *message)
{
    (void)message;
    *(int *)user += level == EKILN_LOG_WARNING;
}

static inline ekiln_context *counting_warnings(ekiln_context *context, int *warnings)
{
    *warnings = 0;
    context->log = count_warning;
    context->log_user = warnings;
    return context;
}

/* It must be right. */
static inline void decompose_gaussian(ekiln_context *context, size_t order, bool symmetric,
                                      int method)
{
    double *a = gaussian_matrix(order, order);
    const ekiln_svd_options svd = svd_options(order, order, 1, EKILN_F32, method);
    const ekiln_eigh_options eigh = eigh_options(order, 1, EKILN_F32, method);
    factors f = symmetric ? run_eigh(context, &eigh, NULL, a) : run_svd(context, &svd, a);
    assert_factors(&f, a, 0);
    free_factors(&f);
    free(a);
}

#endif
