/* Products of commuting symmetric matrices, behind one interface. */
#ifndef EK_BLAS_MULTIPLY_H
#define EK_BLAS_MULTIPLY_H

#include "kernelgen/gemm/storage.h"
#include "src/runtime/buffer.h"

/* Desktop drivers reset a GPU whose kernel runs for 2 s. Speeds may be far below our guess. */
#define EK_LAUNCH_SECONDS 0.025

typedef enum ek_method {
    EK_CLBLAST,
    EK_TILED,
    EK_MMA,
    EK_WGMMA,
    EK_METHODS
} ek_method;

static inline bool ek_uses_matrix_units(ek_method method)
{
    return method == EK_MMA || method == EK_WGMMA;
}

/* c = alpha * a * b + beta * d + gamma * I, on the numbers as they are stored. */
typedef struct ek_product {
    ek_method method;
    kg_storage storage;
    cl_mem a, b, d, c;
    double alpha, beta, gamma;
    size_t batch; /* matrices that lie end to end in each buffer; 0 means 1. Not for CLBlast. */
} ek_product;

typedef struct ek_job_list {
    ek_buffer buffer;
    size_t count;
} ek_job_list;

/* Starts zeroed but for the first three fields, and lives as long as the stream. */
typedef struct ek_multiplier {
    ek_stream *stream;
    size_t order;
    size_t resident_groups; /* how many groups share the jobs of EK_WGMMA */
    size_t panel;           /* if not 0, the side of CLBlast's panels, however long they take */
    ek_job_list narrow_jobs, mixed_jobs;
    ek_buffer scratch;
} ek_multiplier;

void ek_multiplier_resize(ek_multiplier *multiplier, size_t order);

void ek_multiply(ek_multiplier *multiplier, const ek_product *product);

kg_generator *ek_method_generator(ek_method method);

/* The most that a multiplier reserves. */
size_t ek_multiplier_bytes(size_t order, ek_method method, kg_storage storage);

/* 0 if a product has blocks for at most half of the compute units, 1 for up to all, and else 2. */
static inline size_t ek_block_class(const kg_profile *profile, size_t blocks)
{
    return (size_t)(2 * blocks > profile->compute_units) + (blocks > profile->compute_units);
}

/* In operations a second, for cost models and to keep launches short. It is a rough guess unless
 * the device was tuned. */
double ek_method_speed(const ekiln_context *context, ek_method method, kg_storage storage);

/* What that is without a tuning. */
double ek_guessed_speed(const kg_profile *profile, ek_method method, kg_storage storage);

#endif
