/* What the table of the polar decomposition shares with its CUDA peer. */
#ifndef BENCH_POLAR_H
#define BENCH_POLAR_H

#include "bench/bench.h"

#include <eigenkiln/polar.h>

/* Matrices are dense and column-major, and at least as tall as they are wide. */
typedef struct polar_problem {
    ekiln_polar_options options;
    void *a, *u;
} polar_problem;

static inline size_t polar_bytes(const polar_problem *p)
{
    return p->options.batch * p->options.rows * p->options.columns *
           ekiln_dtype_bytes(p->options.dtype);
}

/* Muon's quintic steps on matrices in bf16, whose norms must be at most 1. Returns the time, and
 * fills in U. Exists only in a build with WITH_CUDA. */
double cublas_polar_steps(const polar_problem *p);

#endif
