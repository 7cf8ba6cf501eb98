/* What the steps of the dense solvers work in. As in LAPACK, a caller first asks each step for its
 * needs, then reserves the most of them once, and then calls the steps in any order. */
#ifndef EK_LAPACK_WORK_H
#define EK_LAPACK_WORK_H

#include "kernelgen/lapack/kernels.h"
#include "src/blas/gemm.h"
#include "src/runtime/kernel.h"

typedef enum ek_space {
    EK_TALL,   /* a matrix that QR factors */
    EK_WORK,   /* reflectors' terms, then a matrix that is reduced */
    EK_LEAVES, /* of divide and conquer: their right, then their left vectors */
    EK_LARGE,  /* each step has its own use for these three */
    EK_MEDIUM,
    EK_SMALL,
    EK_TABLES, /* what the host sends */
    EK_PROBES, /* what the check reads back */
    EK_SPACES
} ek_space;

typedef struct ek_needs {
    const kg_profile *profile;
    kg_type type;
    size_t room; /* the size of the whole problem, of which steps may take a part to be faster */
    size_t reals[EK_SPACES];
} ek_needs;

/* Starts zeroed but for the stream of `blas`, the needs and the spaces. */
typedef struct ek_lapack {
    ek_blas blas;
    ek_needs needs;
    ek_buffer *spaces[EK_SPACES];
    ek_pace pace; /* the part of the run that the next step reports on */
} ek_lapack;

/* Rounds a number of reals up to whole cache lines. */
static inline size_t ek_whole_lines(size_t reals)
{
    return kg_pieces(reals, 32) * 32;
}

/* The leading dimension of a work matrix. */
size_t ek_leading(size_t rows);

/* Makes the space hold at least rows x columns reals. */
void ek_need(ek_needs *needs, ek_space space, size_t rows, size_t columns);

uint64_t ek_needed_bytes(const ek_needs *needs);
ekiln_status ek_reserve_needs(ek_lapack *work);

static inline ek_arg ek_space_arg(const ek_lapack *work, ek_space space)
{
    return ek_mem(work->spaces[space]->memory);
}

/* A column-major work matrix at the start of a space. */
static inline ek_matrix ek_matrix_in(const ek_lapack *work, ek_space space, size_t rows,
                                     size_t columns)
{
    return ek_column_major(work->spaces[space]->memory, work->needs.type, rows, columns,
                           ek_leading(rows));
}

/* For the kernels that take a kg_dense_spec. */
#define EK_DENSE_LAUNCH(work, generator, ...)                                                      \
    EK_LAUNCH((work)->blas.stream, generator, &(kg_dense_spec){(work)->needs.type}, __VA_ARGS__)

/* ek_gemm, in launches that are short on any device. */
void ek_lapack_gemm(ek_lapack *work, const ek_product *product);

/* `done` is the part of the pace's span. */
ekiln_status ek_lapack_progress(ek_lapack *work, const char *step, double done);

#endif
