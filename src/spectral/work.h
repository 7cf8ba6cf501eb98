/* What the spectral steps work in. One serves matrices of any order up to its own. */
#ifndef EK_SPECTRAL_WORK_H
#define EK_SPECTRAL_WORK_H

#include "src/blas/gemm.h"
#include "src/blas/symmetric.h"
#include "src/lapack/work.h"
#include "src/spectral/spectrum.h"

enum {
    EK_CHECK_PROBES = 32,
    EK_LOBPCG_SETS = 6,
    EK_MAX_BLOCK = 32 /* vectors that LOBPCG iterates */
};

/* Of the check. On a small matrix a GPU takes no longer over twice as many, and often saves a
 * round.
 */
static inline size_t ek_probes_in_a_round(const kg_profile *profile, kg_type type, size_t order)
{
    const bool is_small = order * order <= (size_t)profile->compute_units << 14;
    return !profile->is_cpu && type == KG_F32 && is_small ? 2 * EK_CHECK_PROBES : EK_CHECK_PROBES;
}

/* The squares of EK_CHECK_PROBES Gaussians add up to less than this twice in 10^9 times. */
#define EK_LEAST_CHI_SQUARED 4.4

/* Starts zeroed but for the first four fields and the engine of `filter`. */
typedef struct ek_spectral {
    ek_stream *stream;
    size_t probes, steps; /* of a Lanczos sketch */
    bool deflates;

    ek_blas filter; /* for the sign iteration */
    ek_blas blas;   /* for all other products */
    ek_buffer basis, images, blocks[2];
    ek_buffer spaces[EK_SPACES], values; /* of dense eigenproblems */
    ek_buffer numbers;                   /* a step's small results or weights */
    double *host_numbers;

    /* From the last sketch. */
    ek_matrix lanczos_vectors;
    double *coefficients; /* its alphas and betas */
    ek_spectrum spectrum;
} ek_spectral;

/* Free it even after a failure. */
ekiln_status ek_spectral_allocate(ek_spectral *work, size_t order);
void ek_spectral_free(ek_spectral *work);

/* Gives complex products room to pack half of a compact real form. They share it with slices. */
void ek_spectral_expect_compact(ek_spectral *work, size_t order);

/* The most that its steps reserve at this order, beside the matrices that they are given. */
uint64_t ek_spectral_bytes(const ek_spectral *work, size_t order);

/* Room for `count` doubles, which ek_read_numbers brings into host_numbers. */
cl_mem ek_numbers(ek_spectral *work, size_t count);
ekiln_status ek_read_numbers(ek_spectral *work, kg_type type, size_t count);

/* |x - weight y|^2, over all rows, as ek_row_distances has them. */
double ek_squared_distance(ek_spectral *work, ek_matrix x, double weight, ek_matrix y);

/* The filter's ek_scaled_product. a and b must commute. */
void ek_multiply_packed(ek_spectral *work, double weight, const ek_packed *a, const ek_packed *b,
                        double b_weight, const ek_packed *out);

/* For ek_dense_solve. */
ek_lapack ek_own_spaces(ek_spectral *work);

/* The most numbers that any step of deflation needs. */
size_t ek_deflation_numbers(const ek_spectral *work);

/* Leaves kg_scan's terms for each line of a Hermitian matrix in host_numbers. */
ekiln_status ek_scan(ek_spectral *work, const ek_matrix *a);

#endif
