/* What the benchmark's tables share. Any failure ends the program. */
#ifndef BENCH_H
#define BENCH_H

#include "tests/support/matrices.h"

#include <eigenkiln/psd.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct bench {
    ekiln_context *context;
    ekiln_device_info device;
    cl_command_queue queue;
    const struct cuda_peers *cuda; /* NULL unless the device and the build have CUDA */
    char **files;                  /* further symmetric matrices to project, up to a NULL */
} bench;

typedef struct measurement {
    double ms;    /* NaN if it was not run */
    double error; /* relative, against an f64 reference */
} measurement;

#define REQUIRE(ok) require_that((ok), #ok)
void require_that(bool ok, const char *what);

/* The time of `run` after one warm-up. `before` may be NULL, and is not timed. */
typedef double stopwatch(void (*before)(void *user), void (*run)(void *user), void *user);
stopwatch median_ms, single_ms;

cl_mem device_copy(const bench *b, const double *a, size_t count, bool f64);
double *host_copy(const bench *b, cl_mem buffer, size_t count, bool f64);

void print_measurement(measurement m);

/* The last cell of a row; empty for NaN. */
void print_ratio(double ratio);

void projection_table(const bench *b);
void spectra_table(const bench *b);
void iterates_table(const bench *b);
void deflation_table(const bench *b);
void product_table(const bench *b);
void correlation_table(const bench *b);
void batched_table(const bench *b);
void middle_table(const bench *b);
void cones_table(const bench *b);
void host_table(const bench *b);
void transfers_table(const bench *b);
void dense_table(const bench *b);
void large_table(const bench *b);
void partial_table(const bench *b);
void eig_table(const bench *b);
void complex_table(const bench *b);
void polar_table(const bench *b);
void power_table(const bench *b);
void hadamard_table(const bench *b);
void symm_table(const bench *b);
void gemm_table(const bench *b);
void tuning_table(const bench *b);

#endif
