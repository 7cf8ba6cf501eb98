/* Other libraries doing the same work. Each returns its time with the data already in its
 * own memory, and a new full matrix of results. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench/batch.h"

#include <math.h>

/* syevd, then syrk over the positive eigenvalues alone, which get this exponent: 1 for a
 * projection. */
typedef double rebuilder(stopwatch *timer, const double *a, size_t n, bool f64, double exponent,
                         double **result);
rebuilder lapack_power;

typedef struct cuda_peers {
    /* a * a, with entries of 2, 4 or 8 bytes. */
    double (*square)(const double *a, size_t n, size_t entry_bytes, double **result);
    /* cuSOLVER's best routine, with vectors. For a projection it is an eigendecomposition and one
     * batched product, with no error. */
    measurement (*batched)(const test_batch *problem);
    rebuilder *power;
} cuda_peers;

/* Exists only in a build with WITH_CUDA. */
extern const cuda_peers CUDA_PEERS;
measurement cusolver_batch(const test_batch *problem);

static inline rebuilder *peer_power(const bench *b)
{
    return b->cuda ? b->cuda->power : lapack_power;
}

static inline measurement peer_batch(const bench *b, const test_batch *problem)
{
    return b->cuda ? b->cuda->batched(problem) : (measurement){NAN, NAN};
}

/* Widens a column-major lower triangle into a full matrix, and frees it. */
double *full_from_lower(void *lower, size_t n, bool f64);

#endif
