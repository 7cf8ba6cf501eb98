/* Decomposing a batch by Jacobi: in registers where a matrix fits a group's, or else in blocks. */
#ifndef EK_JACOBI_H
#define EK_JACOBI_H

#include "kernelgen/jacobi/jacobi.h"
#include "src/dense/dense.h"
#include "src/runtime/buffer.h"

/* Starts zeroed but for the first five fields, and lives as long as the stream. */
typedef struct ek_jacobi {
    ek_stream *stream;
    ek_dense_shape shape; /* which may be empty here */
    size_t batch;         /* the largest */
    uint32_t max_sweeps;
    double tolerance;
    ek_buffer g, v, states, numbers;
} ek_jacobi;

static inline size_t ek_value_count(const ek_dense_shape *shape)
{
    return shape->rows < shape->columns ? shape->rows : shape->columns;
}

/* The job holds the launch's whole batch. `statuses` may have no buffer. Unless `may_wait`, it only
 * enqueues; waiting lets it report progress and leave out the sweeps that nothing needs. */
ekiln_status ek_jacobi_run(ek_jacobi *jacobi, const ek_dense_job *job, const ekiln_view *statuses,
                           bool may_wait);

uint64_t ek_jacobi_bytes(const ek_jacobi *jacobi);

/* Than the dense solver, on one matrix after another. */
bool ek_jacobi_is_faster(const kg_profile *profile, const ek_dense_shape *shape, size_t batch);

/* How many of this shape one launch may take, for desktop drivers reset a GPU whose kernel runs for
 * 2 s. */
size_t ek_jacobi_launch_limit(const kg_profile *profile, const kg_jacobi_spec *spec);

#endif
