/* One matrix with its true projection, and the times of ours and of a peer on it. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include "bench/peers.h"

typedef struct psd_problem {
    size_t n;
    double *a, *truth;
    double norm, true_norm;
} psd_problem;

/* Takes over `a`. */
psd_problem solved(const bench *b, double *a, size_t n);
void free_problem(const psd_problem *p);

/* A symmetric matrix, which the caller frees. */
double *load_matrix(const char *path, size_t *order);

/* Of a file under EIGENKILN_TEST_DATA, valid until the next call; NULL if that is not set. */
const char *data_file(const char *folder, const char *name);

/* From a device buffer to a device buffer. The error must be within rtol. Only the default rtol has
 * an atol. */
measurement measure_ours(const bench *b, const psd_problem *p, bool f64, double rtol,
                         ekiln_psd_options options, ekiln_psd_report *report);

measurement measure_peer(const psd_problem *p, bool f64, rebuilder *peer);

#endif
