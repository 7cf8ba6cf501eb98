#include "src/lapack/tree.h"
#include "src/runtime/view.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Kernels count rows in 32 bits, and tables hold places within the order as floats. */
static const size_t MOST_ROWS = INT32_MAX, LARGEST_ORDER = (size_t)1 << 20;

static ek_layout lay_out(const kg_profile *profile, const ek_dense_shape *shape)
{
    const bool wide = shape->rows < shape->columns;
    const size_t rows = kg_most(shape->rows, shape->columns);
    const size_t n = kg_least(shape->rows, shape->columns);
    /* QR takes a launch for each column too, which only pays once a pass must read them twice. */
    const bool qr_first = rows >= 2 * n && kg_pass_for(profile, shape->f64, rows).rereads;
    ek_layout layout = {profile, {shape->f64},       shape->symmetric, wide, qr_first, rows,
                        n,       qr_first ? n : rows};
    layout.vectors[wide || shape->symmetric ? EK_RIGHT : EK_LEFT] = shape->u_columns;
    if (!shape->symmetric)
        layout.vectors[wide ? EK_LEFT : EK_RIGHT] = shape->v_columns;

    ek_load_needs(&layout);
    ek_reduction_needs(&layout);
    ek_tree_needs(&layout);
    ek_probe_needs(&layout);
    ek_need(&layout, EK_LARGE, n, 1);
    ek_reflection_needs(&layout, n - 1, n - 1, layout.vectors[EK_RIGHT]);
    ek_reflection_needs(&layout, rows, n, layout.vectors[EK_LEFT]);
    if (qr_first && layout.vectors[EK_LEFT])
        ek_reflection_needs(&layout, n, n, n);
    return layout;
}

static bool is_too_large(const ek_dense_shape *shape)
{
    return kg_most(shape->rows, shape->columns) > MOST_ROWS ||
           kg_least(shape->rows, shape->columns) > LARGEST_ORDER;
}

uint64_t ek_dense_bytes(const kg_profile *profile, const ek_dense_shape *shape)
{
    if (is_too_large(shape))
        return UINT64_MAX;
    const ek_layout layout = lay_out(profile, shape);
    size_t bytes = 0;
    for (ek_space space = 0; space < EK_SPACES; space++)
        bytes = ek_saturated(layout.reals[space], ek_real_bytes(shape->f64), bytes);
    return bytes;
}

ekiln_status ek_dense_create(ek_stream *stream, const ek_dense_shape *shape, ek_dense **solver)
{
    *solver = NULL;
    if (is_too_large(shape))
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the matrix is %zu x %zu, and its sides may be at most %zu and %zu",
                       shape->rows, shape->columns, MOST_ROWS, LARGEST_ORDER);
    if (stream->profile->max_group_size < KG_DENSE_LEAST_GROUP)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "Householder reductions need groups of %d items, and the device allows %u",
                       KG_DENSE_LEAST_GROUP, stream->profile->max_group_size);
    ek_dense *made = calloc(1, sizeof *made);
    if (!made)
        return EK_FAIL_HOST_MEMORY();
    made->stream = stream;
    made->shape = *shape;
    made->layout = lay_out(stream->profile, shape);
    *solver = made;
    return EKILN_OK;
}

static void free_host_memory(ek_dense *solver)
{
    ek_tree_destroy(solver->tree);
    free(solver->numbers);
    free(solver->probes);
    solver->tree = NULL;
    solver->numbers = solver->probes = NULL;
}

void ek_dense_destroy(ek_dense *solver)
{
    if (solver)
        free_host_memory(solver);
    free(solver);
}

static ekiln_status reserve(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    if (layout->profile != solver->stream->profile) {
        free_host_memory(solver);
        solver->layout = lay_out(solver->stream->profile, &solver->shape);
    }
    for (ek_space space = 0; space < EK_SPACES; space++)
        ek_reserve(solver->stream, &solver->spaces[space],
                   ek_saturated(layout->reals[space], ek_real_bytes(layout->spec.f64), 0));
    EK_TRY(solver->stream->status);
    if (!solver->tree)
        solver->tree = ek_tree_create(layout);
    if (!solver->numbers)
        solver->numbers = calloc(2 * layout->order, KG_REFLECTOR_TERMS * sizeof *solver->numbers);
    if (!solver->probes)
        solver->probes = calloc(layout->reals[EK_PROBES] + 1, sizeof *solver->probes);
    return solver->tree && solver->numbers && solver->probes ? EKILN_OK : EK_FAIL_HOST_MEMORY();
}

/* Leaves the two diagonals in the tree. */
static ekiln_status reduce(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    if (layout->qr_first)
        EK_TRY(ek_factor_qr(solver));
    EK_TRY(layout->symmetric ? ek_tridiagonalise(solver) : ek_bidiagonalise(solver));
    const size_t before_off = layout->symmetric ? 0 : n;
    EK_TRY(ek_read_reals(solver->stream, solver->spaces[EK_WORK].memory, layout->spec.f64,
                         (before_off + n) * KG_REFLECTOR_TERMS, solver->numbers));
    for (size_t i = 0; i < n; i++) {
        const double *reflector = solver->numbers + i * KG_REFLECTOR_TERMS;
        solver->tree->diagonal[i] = reflector[layout->symmetric ? KG_DIAGONAL : KG_BETA];
        solver->tree->off[i] = i + 1 < n ? reflector[before_off * KG_REFLECTOR_TERMS + KG_BETA] : 0;
    }
    return EKILN_OK;
}

static ekiln_status write_values(ek_dense *solver, int exponent)
{
    const ek_layout *layout = &solver->layout;
    for (size_t i = 0; i < layout->order; i++) {
        solver->numbers[i] = solver->tree->terms[i].value;
        if (fabs(ldexp(solver->numbers[i], exponent)) > (layout->spec.f64 ? DBL_MAX : FLT_MAX))
            return EK_FAIL(EKILN_NOT_FINITE, "%s of matrix %zu overflows its type",
                           layout->symmetric ? "an eigenvalue" : "a singular value",
                           solver->job->index);
    }
    ek_write_reals(solver->stream, solver->spaces[EK_LARGE].memory, layout->spec.f64, layout->order,
                   solver->numbers);
    ek_dense_copy(solver, &(ek_copy){ek_columns_in(solver, EK_LARGE, 1), solver->job->values, 1,
                                     layout->order, .exponent = exponent});
    return EKILN_OK;
}

static void write_right_vectors(ek_dense *solver, ek_matrix v)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const ek_matrix work = ek_work_matrix(solver);
    const ek_reflectors q = {ek_corner(layout->symmetric ? work : ek_transposed(work), 1, 0), n - 1,
                             n - 1, layout->symmetric ? 0 : n};
    ek_tree_write_vectors(solver, EK_RIGHT, v);
    ek_reflect_back(solver, &q, ek_corner(v, 1, 0), n, n - 1);
}

static void write_left_vectors(ek_dense *solver, ek_matrix u)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const size_t rows = layout->rows;
    const size_t columns = layout->vectors[EK_LEFT];
    if (rows > n)
        ek_dense_copy(solver, &(ek_copy){u, u, rows, columns, .added_rows = rows, .fills = true});
    ek_tree_write_vectors(solver, EK_LEFT, u);
    ek_reflectors q = {ek_work_matrix(solver), layout->work_rows, n, 0};
    if (layout->qr_first) {
        ek_reflect_back(solver, &q, u, n, n);
        q = (ek_reflectors){ek_columns_in(solver, EK_TALL, ek_leading(rows)), rows, n, 2 * n};
    }
    ek_reflect_back(solver, &q, u, columns, columns);
}

static ekiln_status solve(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    const ek_dense_job *job = solver->job;
    int exponent = 0;
    EK_TRY(reserve(solver));
    EK_TRY(ek_dense_progress(solver, "scan", 0));
    EK_TRY(ek_load(solver, &exponent));
    ek_probe_input(solver);
    EK_TRY(reduce(solver));
    EK_TRY(ek_dense_progress(solver, "values", 0.75));
    EK_TRY(ek_tree_find_values(solver));
    /* The last chance to cancel, since the outputs are the workspace from here on. */
    EK_TRY(ek_dense_progress(solver, "write", 0.8));
    EK_TRY(write_values(solver, exponent));
    const ek_matrix left = layout->transposed ? job->v : job->u;
    const ek_matrix right = layout->transposed || layout->symmetric ? job->u : job->v;
    if (layout->vectors[EK_LEFT])
        write_left_vectors(solver, left);
    if (layout->vectors[EK_RIGHT])
        write_right_vectors(solver, right);
    EK_TRY(ek_probe_factors(solver, left, right));
    if (!solver->tree->converged)
        return EK_FAIL(EKILN_MISSED, "the iteration for matrix %zu reached its limit", job->index);
    if (layout->profile->flushes_subnormals && !layout->spec.f64 && exponent < KG_LEAST_UNFLUSHED)
        return EK_FAIL(EKILN_MISSED, "matrix %zu is near numbers that the device takes for 0",
                       job->index);
    return EKILN_OK;
}

/* A run that overwrites its input cannot start over, so its kernels must be known to fit. */
static ekiln_status rehearse_if_in_place(ek_dense *solver)
{
    ek_stream *stream = solver->stream;
    if (solver->job->u.memory != solver->job->a.memory || !ek_stream_is_live(stream) ||
        (solver->is_rehearsed && solver->layout.profile == stream->profile))
        return EKILN_OK;
    stream->rehearsing = true;
    const ekiln_status status = solve(solver);
    stream->rehearsing = false;
    solver->is_rehearsed = status == EKILN_OK;
    return status;
}

ekiln_status ek_dense_run(ek_dense *solver, const ek_dense_job *job)
{
    solver->job = job;
    ekiln_status status = EKILN_OK;
    do {
        status = rehearse_if_in_place(solver);
        status = status == EKILN_OK ? solve(solver) : status;
    } while (ek_stream_refit(solver->stream, status));
    return status;
}
