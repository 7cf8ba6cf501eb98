/* What the tests of the projection share. */
#ifndef TEST_FIXTURE_H
#define TEST_FIXTURE_H

#include "tests/support/matrices.h"

#include <eigenkiln/psd.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* How far past its bound the promise lets a result be that was reported as met. */
#define PROMISE_SLACK 1.5

#define assert_status(call, wanted) check_status((call), (wanted), "", __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, EKILN_OK)
#define assert_refused(call, wanted, cause)                                                        \
    check_status((call), (wanted), (cause), __FILE__, __LINE__)
#define assert_at_most(value, limit) check_at_most((value), (limit), #value, __FILE__, __LINE__)

void check_status(ekiln_status status, ekiln_status wanted, const char *cause, const char *file,
                  int line);
void check_at_most(double value, double limit, const char *name, const char *file, int line);

/* Opened and closed by the two group functions. */
extern ekiln_context *test_context;
extern ekiln_device_info test_device;
int open_test_context(void **state);
int close_test_context(void **state);

/* There a run may wait, to learn whether its loops were cut short. */
static inline bool limits_loops(void)
{
    return strstr(test_device.name, "llvmpipe");
}

#define RUN_ON_DEVICE(tests) cmocka_run_group_tests(tests, open_test_context, close_test_context)

/* It logs the library's decisions if EIGENKILN_TEST_VERBOSE is set, and uses the cache only if
 * EIGENKILN_TEST_CACHED is. */
ekiln_context *context_without(uint64_t avoided_features);

/* f64, or f32 on a device without it. */
ekiln_dtype widest_dtype(void);

/* For a test whose bounds are beyond f32. */
void skip_without_f64(void);

/* OpenCL lets a device take subnormal floats for 0. */
bool keeps_subnormals(void);

/* On the context's device, with those of the properties that it supports. */
cl_command_queue new_queue(ekiln_context *context, cl_command_queue_properties wanted);

/* Compiled, or loaded from the cache. */
uint64_t programs_in(ekiln_context *context);

size_t size_from_environment(const char *name, size_t otherwise);

/* The path of a file under EIGENKILN_TEST_DATA, valid until the next call. Skips the test if
 * that is not set. */
const char *data_path(const char *folder, const char *name);

typedef struct psd_trial {
    ekiln_context *context;
    ekiln_psd_options options;
    ekiln_psd_tolerance tolerance;

    ekiln_status status;
    ekiln_psd_report report;
    double error; /* against LAPACK */
    double bound; /* from LAPACK's result, not from the report */
} psd_trial;

psd_trial new_trial(size_t order, ekiln_dtype dtype, double rtol);
ekiln_psd *plan_for(const psd_trial *t);

/* Rounds `a` to the trial's type, and returns its projection by `plan`, or by a new one if that is
 * NULL. The result must be exactly symmetric. */
double *run_trial(psd_trial *t, ekiln_psd *plan, double *a);

/* Fills in the error and the bound. */
void judge_trial(psd_trial *t, const double *a, const double *result, const double *truth);

/* Runs and judges the trial, which must be met. Frees `a`. */
void assert_projects(psd_trial *t, double *a);

#endif
