/* The SVD and the symmetric eigendecomposition of one large matrix, as LAPACK's gesdd and syevd.
 * Runs wait for the device. Neither side of the matrix may be 0. */
#ifndef EK_LAPACK_DENSE_H
#define EK_LAPACK_DENSE_H

#include "src/lapack/factors.h"
#include "src/lapack/work.h"

typedef struct ek_dense ek_dense;

/* Reserves nothing yet. It lists buffers in the stream, so destroy it after the stream. */
ekiln_status ek_dense_create(ek_stream *stream, const ek_factor_shape *shape, ek_dense **solver);

/* NULL is ignored. */
void ek_dense_destroy(ek_dense *solver);

/* The most that a solver reserves. */
ek_needs ek_dense_needs(const kg_profile *profile, const ek_factor_shape *shape);
uint64_t ek_dense_bytes(const kg_profile *profile, const ek_factor_shape *shape);

/* EKILN_NOT_FINITE, for such an input or for values that overflow, and EKILN_CANCELLED write
 * nothing. EKILN_MISSED means that the iteration's limit was reached, or that the device flushed
 * entries that matter. */
ekiln_status ek_dense_run(ek_dense *solver, const ek_factors *factors);

/* The same without a solver, in the spaces of `work`, which has no needs yet. Starting over after a
 * refit is left to the caller. */
ekiln_status ek_dense_solve(const ek_lapack *work, const ek_factor_shape *shape,
                            const ek_factors *factors);

#endif
