/* Running the SVD and the eigendecomposition on host arrays, and judging what they return. */
#ifndef TEST_FACTORS_H
#define TEST_FACTORS_H

#include "tests/support/fixture.h"

#include <eigenkiln/eigh.h>
#include <eigenkiln/svd.h>

/* LAPACK's tests pass below this. */
#define PASSING_RATIO 30

/* All are doubles, row by row whatever the plan's layout, and NaN where nothing was written. The
 * vectors of an eigendecomposition are u. */
typedef struct factors {
    bool symmetric, f64;
    size_t rows, columns, count, u_columns, vt_rows;
    ekiln_status status, *statuses;
    double *values, *u, *vt;
} factors;

ekiln_svd_options svd_options(size_t rows, size_t columns, size_t batch, ekiln_dtype dtype,
                              int method);
ekiln_eigh_options eigh_options(size_t order, size_t batch, ekiln_dtype dtype, int method);

/* Both round the batch `a`, which is row by row, to the type, and check that the run leaves it
 * alone. A NULL plan means a new one. */
factors run_svd(ekiln_context *context, const ekiln_svd_options *options, double *a);
factors run_eigh(ekiln_context *context, const ekiln_eigh_options *options, ekiln_eigh *plan,
                 double *a);

/* Of one matrix of the batch: its status, the order of its values, and LAPACK's ratios. */
void assert_factors(const factors *f, const double *a, size_t index);

/* Within a few roundings of the largest. */
void assert_values(const factors *f, size_t index, const double *wanted);

void free_factors(factors *f);

#endif
