#include "src/lapack/dense.h"

#include "src/lapack/copy.h"
#include "src/lapack/divide_and_conquer.h"
#include "src/lapack/probe.h"
#include "src/lapack/qr.h"
#include "src/lapack/reductions.h"
#include "src/runtime/lifetime.h"

#include <math.h>
#include <stdlib.h>

/* Kernels count rows in 32 bits, and tables hold places within the order as floats. */
static const size_t MOST_ROWS = INT32_MAX, LARGEST_ORDER = (size_t)1 << 20;

/* Where the reductions lie in a run's progress. */
static const double REDUCTION_START = 0.02, REDUCTION_END = 0.75;

struct ek_dense {
    ek_factor_shape shape;
    ek_lapack work;
    /* The problem as it is solved: transposed if it was wide. */
    bool transposed, qr_first;
    ek_probe upright;
    ek_reduction reduction;
    ek_tree tree;
    bool is_compiled;
    double *scratch;
    ek_buffer own_spaces[EK_SPACES];
};

static void lay_out(ek_dense *solver, const kg_profile *profile)
{
    const ek_factor_shape *shape = &solver->shape;
    const bool symmetric = shape->symmetric,
               wide = solver->transposed = shape->rows < shape->columns;
    const size_t rows = kg_most(shape->rows, shape->columns), n = ek_value_count(shape);
    const size_t right = wide || symmetric ? shape->u_columns : shape->v_columns;
    const size_t left = symmetric ? 0 : wide ? shape->v_columns : shape->u_columns;
    /* QR takes a launch for each column too, which only pays once a pass must read them twice. */
    const bool qr_first = solver->qr_first =
        rows >= 2 * n && kg_pass_for(profile, shape->type, rows).rereads;
    solver->upright = (ek_probe){symmetric, rows, n, {right, left}};
    solver->reduction = (ek_reduction){symmetric, qr_first ? n : rows, n, qr_first ? n : 0};
    solver->tree = (ek_tree){n, symmetric, {right > 0, left > 0}};

    ek_needs *needs = &solver->work.needs;
    *needs = (ek_needs){profile, shape->type, rows * n};
    ek_largest_needs(needs, rows * n);
    ek_reduction_needs(needs, &solver->reduction);
    ek_tree_needs(needs, &solver->tree);
    ek_probe_needs(needs, &solver->upright);
    ek_need(needs, EK_LARGE, n, 1);
    ek_reflection_needs(needs, n - 1, n - 1, right);
    ek_reflection_needs(needs, rows, n, left);
    if (qr_first) {
        ek_need(needs, EK_TALL, ek_leading(rows), n);
        ek_qr_needs(needs, rows, n);
        ek_reflection_needs(needs, n, n, left ? n : 0);
    }
}

static bool is_too_large(const ek_factor_shape *shape)
{
    return kg_most(shape->rows, shape->columns) > MOST_ROWS ||
           ek_value_count(shape) > LARGEST_ORDER;
}

ek_needs ek_dense_needs(const kg_profile *profile, const ek_factor_shape *shape)
{
    ek_dense solver = {*shape};
    lay_out(&solver, profile);
    return solver.work.needs;
}

uint64_t ek_dense_bytes(const kg_profile *profile, const ek_factor_shape *shape)
{
    if (is_too_large(shape))
        return UINT64_MAX;
    const ek_needs needs = ek_dense_needs(profile, shape);
    return ek_needed_bytes(&needs);
}

static ekiln_status check_shape(const ek_stream *stream, const ek_factor_shape *shape)
{
    if (is_too_large(shape))
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the matrix is %zu x %zu, and its sides may be at most %zu and %zu",
                       shape->rows, shape->columns, MOST_ROWS, LARGEST_ORDER);
    if (stream->profile->max_group_size < KG_DENSE_LEAST_GROUP)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "Householder reductions need groups of %d items, and the device allows %u",
                       KG_DENSE_LEAST_GROUP, stream->profile->max_group_size);
    return EKILN_OK;
}

ekiln_status ek_dense_create(ek_stream *stream, const ek_factor_shape *shape, ek_dense **solver)
{
    *solver = NULL;
    EK_TRY(check_shape(stream, shape));
    if (!(*solver = malloc(sizeof **solver)))
        return EK_FAIL_HOST_MEMORY();
    **solver = (ek_dense){*shape, {{stream}}};
    for (ek_space space = 0; space < EK_SPACES; space++)
        (*solver)->work.spaces[space] = &(*solver)->own_spaces[space];
    return EKILN_OK;
}

static void free_host_memory(ek_dense *solver)
{
    ek_tree_free(&solver->tree);
    free(solver->scratch);
    solver->scratch = NULL;
}

void ek_dense_destroy(ek_dense *solver)
{
    if (solver)
        free_host_memory(solver);
    free(solver);
}

static ekiln_status reserve(ek_dense *solver)
{
    ek_lapack *work = &solver->work;
    if (work->needs.profile != work->blas.stream->profile) {
        free_host_memory(solver);
        lay_out(solver, work->blas.stream->profile);
    }
    EK_TRY(ek_reserve_needs(work));
    EK_TRY(ek_tree_allocate(&solver->tree));
    if (!solver->scratch)
        solver->scratch = calloc(
            kg_most(2 * solver->tree.order * KG_REFLECTOR_TERMS, work->needs.reals[EK_PROBES]),
            sizeof(double));
    return solver->scratch ? EKILN_OK : EK_FAIL_HOST_MEMORY();
}

/* Gives the next steps this span of the matrix's work. */
static void pace(ek_dense *solver, const ek_factors *factors, double from, double to)
{
    const double index = (double)factors->index, batch = (double)factors->launch->batch;
    solver->work.pace =
        (ek_pace){factors->launch, NULL, (index + from) / batch, (index + to) / batch};
}

static ek_reflectors qr_reflectors(const ek_dense *solver)
{
    const size_t n = solver->tree.order;
    return (ek_reflectors){ek_matrix_in(&solver->work, EK_TALL, solver->upright.rows, n), 2 * n};
}

static ek_matrix down_to_leading(ek_matrix m)
{
    return ek_block(m, 0, 0, m.across, m.columns);
}

/* Of the input divided by 2^exponent, so that its largest entry is near 1. */
static ekiln_status reduce(ek_dense *solver, const ek_factors *factors, int *exponent)
{
    ek_lapack *work = &solver->work;
    double largest = 0;
    EK_TRY(ek_find_largest(work, factors->a, factors->index, &largest));
    *exponent = largest > 0 ? ilogb(largest) : 0;
    const ek_reflectors q = qr_reflectors(solver);
    const ek_matrix reduced = ek_reduced_matrix(work, &solver->reduction);
    const ek_matrix loaded = solver->qr_first ? q.tails : reduced;
    ek_copy_band(work, &(ek_copy){solver->transposed ? ek_transposed(factors->a) : factors->a,
                                  down_to_leading(loaded),
                                  solver->shape.symmetric ? EK_LOWER : EK_WHOLE, true, -*exponent});
    ek_probe_input(work, &solver->upright, loaded);
    const double middle =
        solver->qr_first ? (REDUCTION_START + REDUCTION_END) / 2 : REDUCTION_START;
    if (solver->qr_first) {
        pace(solver, factors, REDUCTION_START, middle);
        EK_TRY(ek_factor_qr(work, &q));
        ek_copy_band(work, &(ek_copy){q.tails, down_to_leading(reduced), EK_UPPER, .fills = true});
    }
    pace(solver, factors, middle, REDUCTION_END);
    return ek_reduce(work, &solver->reduction, solver->scratch, solver->tree.diagonal,
                     solver->tree.off);
}

static ekiln_status write_values(ek_dense *solver, const ek_factors *factors, int exponent)
{
    ek_lapack *work = &solver->work;
    const size_t n = solver->tree.order;
    const ek_matrix row = ek_row_major(work->spaces[EK_LARGE]->memory, work->needs.type, 1, n, n);
    for (size_t i = 0; i < n; i++) {
        solver->scratch[i] = solver->tree.terms[i].value;
        if (fabs(ldexp(solver->scratch[i], exponent)) > kg_largest(row.type))
            return EK_FAIL(EKILN_NOT_FINITE, "%s of matrix %zu overflows its type",
                           solver->shape.symmetric ? "an eigenvalue" : "a singular value",
                           factors->index);
    }
    ek_write_reals(work->blas.stream, row.memory, row.type, n, solver->scratch);
    ek_copy_band(work, &(ek_copy){row, factors->values, .exponent = exponent});
    return EKILN_OK;
}

static void write_left_vectors(ek_dense *solver, ek_matrix u)
{
    ek_lapack *work = &solver->work;
    const size_t n = solver->tree.order;
    if (u.rows > n)
        ek_copy_band(work, &(ek_copy){ek_block(u, 0, 0, 0, u.columns), u, .fills = true});
    ek_tree_write_vectors(work, &solver->tree, EK_LEFT, u);
    ek_reflectors q = ek_left_reflectors(work, &solver->reduction);
    if (solver->qr_first) {
        ek_reflect_back(work, &q, ek_block(u, 0, 0, n, n), n);
        q = qr_reflectors(solver);
    }
    ek_reflect_back(work, &q, u, u.columns);
}

static ekiln_status write_vectors(ek_dense *solver, const ek_factors *factors)
{
    ek_lapack *work = &solver->work;
    const ek_matrix sides[EK_SIDES] = {solver->transposed || solver->shape.symmetric ? factors->u
                                                                                     : factors->v,
                                       solver->transposed ? factors->v : factors->u};
    if (solver->tree.wants[EK_LEFT])
        write_left_vectors(solver, sides[EK_LEFT]);
    if (solver->tree.wants[EK_RIGHT]) {
        const ek_reflectors q = ek_right_reflectors(work, &solver->reduction);
        ek_tree_write_vectors(work, &solver->tree, EK_RIGHT, sides[EK_RIGHT]);
        ek_reflect_back(work, &q, ek_corner(sides[EK_RIGHT], 1, 0), q.tails.rows);
    }
    double error = 0;
    EK_TRY(ek_probe_factors(work, &solver->upright, sides, solver->tree.terms, solver->scratch,
                            &error));
    if (!solver->tree.converged)
        return EK_FAIL(EKILN_MISSED, "the iteration for matrix %zu reached its limit",
                       factors->index);
    if (error != 0)
        ek_log(work->blas.stream->context, EKILN_LOG_DEBUG,
               "the probe found %.2g of the error that it allows", error);
    if (error <= 1)
        return EKILN_OK;
    return EK_FAIL(EKILN_DRIVER_ERROR,
                   "the factors of matrix %zu are off by %.1e times what rounding allows, so the "
                   "device computes wrongly",
                   factors->index, error);
}

static ekiln_status solve(ek_dense *solver, const ek_factors *factors)
{
    ek_lapack *work = &solver->work;
    int exponent = 0;
    EK_TRY(reserve(solver));
    pace(solver, factors, 0, 1);
    EK_TRY(ek_lapack_progress(work, "scan", 0));
    EK_TRY(reduce(solver, factors, &exponent));
    pace(solver, factors, 0, 1);
    EK_TRY(ek_lapack_progress(work, "values", REDUCTION_END));
    EK_TRY(ek_tree_find_values(work, &solver->tree));
    /* The last chance to cancel, since the outputs are the workspace from here on. */
    EK_TRY(ek_lapack_progress(work, "write", 0.8));
    EK_TRY(write_values(solver, factors, exponent));
    EK_TRY(write_vectors(solver, factors));
    if (kg_flushes(work->needs.profile, work->needs.type) && exponent < KG_LEAST_UNFLUSHED)
        return EK_FAIL(EKILN_MISSED, "matrix %zu is near numbers that the device takes for 0",
                       factors->index);
    return EKILN_OK;
}

/* A run that overwrites its input cannot start over, so its kernels must be known to fit. */
static ekiln_status compile_if_in_place(ek_dense *solver, const ek_factors *factors)
{
    ek_stream *stream = solver->work.blas.stream;
    if (factors->u.memory != factors->a.memory || !ek_stream_is_live(stream) ||
        (solver->is_compiled && solver->work.needs.profile == stream->profile))
        return EKILN_OK;
    stream->is_dry = true;
    const ekiln_status status = solve(solver, factors);
    stream->is_dry = false;
    solver->is_compiled = status == EKILN_OK;
    return status;
}

ekiln_status ek_dense_run(ek_dense *solver, const ek_factors *factors)
{
    ekiln_status status = EKILN_OK;
    do {
        status = compile_if_in_place(solver, factors);
        status = status == EKILN_OK ? solve(solver, factors) : status;
    } while (ek_stream_refit(solver->work.blas.stream, status));
    return status;
}

ekiln_status ek_dense_solve(const ek_lapack *work, const ek_factor_shape *shape,
                            const ek_factors *factors)
{
    EK_TRY(check_shape(work->blas.stream, shape));
    ek_dense solver = {*shape, *work};
    const ekiln_status status = solve(&solver, factors);
    free_host_memory(&solver);
    return status;
}
