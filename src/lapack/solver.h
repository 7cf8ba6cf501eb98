/* The inside of ek_dense, and the steps of a run. */
#ifndef EK_LAPACK_SOLVER_H
#define EK_LAPACK_SOLVER_H

#include "kernelgen/core/counts.h"
#include "kernelgen/lapack/kernels.h"
#include "src/blas/general.h"
#include "src/lapack/dense.h"
#include "src/runtime/buffer.h"

typedef enum ek_space {
    EK_TALL,   /* the input, if QR comes first */
    EK_WORK,   /* the left, right and QR reflectors' terms, then the matrix that is reduced */
    EK_LEAVES, /* their right, then their left vectors */
    EK_LARGE,  /* each step has its own use for these three */
    EK_MEDIUM,
    EK_SMALL,
    EK_TABLES, /* what the host sends */
    EK_PROBES, /* what the check reads back */
    EK_SPACES
} ek_space;

typedef enum ek_side {
    EK_RIGHT, /* also of eigenvectors */
    EK_LEFT,
    EK_SIDES
} ek_side;

/* The problem as it is solved: transposed if it was wide. */
typedef struct ek_layout {
    const kg_profile *profile;
    kg_dense_spec spec;
    bool symmetric, transposed, qr_first;
    size_t rows, order;
    size_t work_rows;
    size_t twin_at, parts_at, sums_at; /* after a reduction's panel */
    size_t vectors[EK_SIDES];          /* how many are wanted */
    size_t reals[EK_SPACES];
} ek_layout;

struct ek_dense {
    ek_stream *stream;
    ek_dense_shape shape;
    ek_layout layout;
    bool is_rehearsed;
    ek_buffer spaces[EK_SPACES];
    struct ek_tree *tree;
    double *numbers, *probes;
    const ek_dense_job *job; /* during a run */
};

/* Rounds a number of reals up to whole cache lines. */
static inline size_t ek_whole_lines(size_t reals)
{
    return kg_pieces(reals, 32) * 32;
}

/* ---- workspace.c ---- */

/* The leading dimension of a work matrix. */
size_t ek_leading(size_t rows);

/* Makes the space hold at least rows x columns reals. */
void ek_need(ek_layout *layout, ek_space space, size_t rows, size_t columns);

static inline ek_arg ek_space_arg(const ek_dense *solver, ek_space space)
{
    return ek_mem(solver->spaces[space].memory);
}

static inline ek_matrix ek_columns_in(const ek_dense *solver, ek_space space, size_t leading)
{
    return (ek_matrix){solver->spaces[space].memory, 0, 1, leading, 0};
}

/* Where the reduced matrix starts in EK_WORK. */
size_t ek_work_offset(const ek_layout *layout);
ek_matrix ek_work_matrix(const ek_dense *solver);

typedef enum ek_part {
    EK_WHOLE,
    EK_LOWER,
    EK_BELOW, /* the diagonal */
    EK_UPPER,
    EK_ABOVE
} ek_part;

typedef struct ek_copy {
    ek_matrix from, to;
    size_t rows, columns;
    size_t added_rows; /* of those, at the bottom, that `from` lacks */
    ek_part part;
    bool fills;   /* what is not copied becomes part of the identity */
    int exponent; /* of the power of two to multiply by */
} ek_copy;

void ek_dense_copy(ek_dense *solver, const ek_copy *copy);

/* ek_multiply_general in the solver's type, in launches that are short on any device. */
void ek_dense_multiply(ek_dense *solver, ek_gemm product);

ekiln_status ek_dense_progress(ek_dense *solver, const char *step, double done);

/* ---- load.c ---- */

void ek_load_needs(ek_layout *layout);

/* Copies the input into the workspace, divided by 2^exponent so that its largest entry is near 1.
 */
ekiln_status ek_load(ek_dense *solver, int *exponent);

/* Where that copy is, until the reduction. */
ek_matrix ek_loaded_matrix(const ek_dense *solver);

/* ---- probe.c ---- */

void ek_probe_needs(ek_layout *layout);
void ek_probe_input(ek_dense *solver);

/* Waits for the device. A result that fails the check is EKILN_DRIVER_ERROR. */
ekiln_status ek_probe_factors(ek_dense *solver, ek_matrix left, ek_matrix right);

/* ---- reduce.c: each leaves its reflectors in the matrix, and their terms in EK_WORK ---- */

void ek_reduction_needs(ek_layout *layout);
ekiln_status ek_tridiagonalise(ek_dense *solver);
ekiln_status ek_bidiagonalise(ek_dense *solver);

/* Factors EK_TALL, and makes R the work matrix. */
ekiln_status ek_factor_qr(ek_dense *solver);

/* ---- reflect.c ---- */

/* Reflector k is 1 in row k, and then column k of `tails`. */
typedef struct ek_reflectors {
    ek_matrix tails;
    size_t rows, count;
    size_t first; /* of their terms in EK_WORK */
} ek_reflectors;

void ek_reflection_needs(ek_layout *layout, size_t rows, size_t count, size_t columns);

/* c = Q' c, for at most one block of reflectors. */
void ek_reflect_forwards(ek_dense *solver, const ek_reflectors *q, ek_matrix c, size_t columns);

/* c = Q c, where only the first `filled` rows of c are not zero. */
void ek_reflect_back(ek_dense *solver, const ek_reflectors *q, ek_matrix c, size_t columns,
                     size_t filled);

#endif
