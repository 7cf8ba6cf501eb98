/* A polar decomposition on padded views, and its check against LAPACK in f64. */
#ifndef TEST_POLAR_TRIAL_H
#define TEST_POLAR_TRIAL_H

#include "tests/support/fixture.h"

#include <eigenkiln/polar.h>

typedef struct polar_trial {
    ekiln_context *context;
    ekiln_polar_options options;
    void (*adjust)(ekiln_polar *plan); /* or NULL */
    bool only_enqueues;                /* so the statuses come from the device */
    bool in_place;
    bool is_dense; /* the guards are only before and after the batch */

    ekiln_status status, *statuses;
    ekiln_polar_report report;
    double *a, *u, *h; /* dense and row-major, with A as its type holds it */
} polar_trial;

/* It asks for H. */
polar_trial polar_trial_of(ekiln_dtype dtype, size_t rows, size_t columns, size_t batch);

/* The same with a number of steps, and so without H. */
polar_trial steps_trial_of(ekiln_dtype dtype, size_t rows, size_t columns, size_t batch,
                           unsigned steps);

/* For `adjust`, in f32 or with steps on halves. */
void pack_at_any_size(ekiln_polar *plan);

double *gaussian_input(const polar_trial *t, uint64_t seed);

/* Takes `a`. Nothing around the outputs may change, and the workspace must be as described. */
void run_polar(polar_trial *t, double *a);

/* The item was met, and keeps the promise. */
void assert_polar(const polar_trial *t, size_t item);

/* The item's U is within `limit` of the same steps in f64 on A's singular values. */
void assert_steps(const polar_trial *t, size_t item, double limit);

void free_polar(polar_trial *t);

/* Runs, asserts for every item, and frees. */
void assert_all_polar(polar_trial *t, double *a);

#endif
