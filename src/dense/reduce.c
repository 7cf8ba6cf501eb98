/* Householder reductions. A launch costs as much as a pass over a matrix of order 1000, so each
 * takes at most two for a column. A panel is in EK_MEDIUM, and its twin in EK_SMALL. */
#include "src/dense/solver.h"

/* Where the reduction lies in a run's progress. */
static const double REDUCTION_START = 0.02, REDUCTION_END = 0.75;

/* The first head that is left to kg_tridiagonal_step. */
static size_t blocked_columns(const ek_layout *layout)
{
    const size_t reach = 4 * (size_t)kg_step_group(layout->profile, layout->spec.f64);
    return layout->order > reach ? ek_pieces(layout->order - reach, KG_PANEL) * KG_PANEL : 0;
}

static size_t most_pass_groups(const ek_layout *layout)
{
    return ek_least(layout->profile->compute_units, ek_pieces(layout->order, KG_BUNDLE));
}

static size_t qr_groups(const ek_layout *layout)
{
    return ek_least(layout->profile->compute_units,
                    ek_pieces(layout->rows, kg_dense_group(layout->profile)));
}

void ek_reduction_needs(ek_layout *layout)
{
    const size_t n = layout->order;
    const size_t leading = ek_leading(layout->work_rows);
    ek_need(layout, EK_REFLECTORS, n, (layout->symmetric ? 1 : 3) * KG_REFLECTOR_TERMS);
    if (!layout->symmetric || blocked_columns(layout)) {
        ek_need(layout, EK_MEDIUM, leading, ek_least(KG_PANEL_TERMS, 2 * n));
        ek_need(layout, EK_SMALL, n, KG_PANEL_TERMS);
    }
    if (layout->symmetric) {
        const size_t across = ek_pieces(n, KG_SYMMETRIC_TILE);
        ek_need(layout, EK_LARGE, leading, ek_most(across + 1, 4));
        ek_need(layout, EK_TABLES, across * (across + 1) / 2 + KG_PANEL_TERMS, 1);
        return;
    }
    ek_need(layout, EK_LARGE, leading, most_pass_groups(layout));
    ek_need(layout, EK_TABLES, KG_PANEL_TERMS,
            ek_pieces(layout->work_rows, KG_PANEL_ROWS) + most_pass_groups(layout));
    if (layout->qr_first) {
        ek_need(layout, EK_TABLES, KG_PANEL_TERMS, 2 * qr_groups(layout));
        ek_reflection_needs(layout, layout->rows, ek_least(n, KG_PANEL), n);
    }
}

/* QR takes the first half of the reduction's share. */
static ekiln_status report(ek_dense *solver, const char *step, size_t column, bool of_qr)
{
    const double left = 1 - (double)column / (double)solver->layout.order;
    const double part = 1 - left * left;
    const double done = solver->layout.qr_first ? (part + !of_qr) / 2 : part;
    return ek_dense_progress(solver, step,
                             REDUCTION_START + (REDUCTION_END - REDUCTION_START) * done);
}

/* Column `head` is already up to date. */
static void subtract_panel(ek_dense *solver, size_t head)
{
    const ek_layout *layout = &solver->layout;
    const size_t leading = ek_leading(layout->work_rows);
    ek_dense_multiply(
        solver, (ek_gemm){
                    .rows = layout->work_rows - head,
                    .columns = layout->order - head - 1,
                    .depth = KG_PANEL_TERMS,
                    .a = ek_corner(ek_columns_in(solver, EK_MEDIUM, leading), head, 0),
                    .b = ek_corner(ek_columns_in(solver, EK_SMALL, KG_PANEL_TERMS), 0, head + 1),
                    .c = ek_corner(ek_columns_in(solver, EK_WORK, leading), head, head + 1),
                    .alpha = -1,
                    .beta = 1,
                    .lower = layout->symmetric,
                });
}

static size_t column_groups(const ek_layout *layout, size_t head)
{
    return ek_pieces(layout->work_rows, KG_PANEL_ROWS) - head / KG_PANEL_ROWS;
}

/* That hold a column from `first` on. There is always one, for what else its kernel does. */
static size_t bundles_from(const ek_layout *layout, size_t first, size_t width)
{
    return ek_most(ek_pieces(layout->order, width) - first / width, 1);
}

static void blocked_step(ek_dense *solver, size_t head)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const size_t terms = (head - 1) % KG_PANEL * 2;
    const size_t across = ek_pieces(n, KG_SYMMETRIC_TILE) - head / KG_SYMMETRIC_TILE;
    const size_t tiles = across * (across + 1) / 2;
    const ek_arg work = ek_space_arg(solver, EK_WORK);
    const ek_arg panel = ek_space_arg(solver, EK_MEDIUM);
    const ek_arg parts = ek_space_arg(solver, EK_LARGE);
    const ek_arg sums = ek_space_arg(solver, EK_TABLES);
    EK_LAUNCH(solver->stream, kg_symmetric_product, &layout->spec, terms + 1 + tiles, ek_uint(n),
              work, ek_ulong(ek_leading(n)), ek_uint(head), ek_uint(terms), panel, parts, sums);
    EK_LAUNCH(solver->stream, kg_tridiagonal_column, &layout->spec, column_groups(layout, head),
              ek_uint(n), work, ek_ulong(ek_leading(n)), ek_uint(head), ek_uint(terms), panel,
              ek_space_arg(solver, EK_SMALL), parts, ek_uint(across + 1), sums, ek_uint(tiles),
              ek_space_arg(solver, EK_REFLECTORS));
}

ekiln_status ek_tridiagonalise(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const size_t blocked = blocked_columns(layout);
    for (size_t first = 0; first < blocked; first += KG_PANEL) {
        EK_TRY(report(solver, "tridiagonalise", first, false));
        for (size_t head = first + 1; head <= first + KG_PANEL; head++)
            blocked_step(solver, head);
        subtract_panel(solver, first + KG_PANEL);
    }

    const ek_matrix rest =
        ek_corner(ek_columns_in(solver, EK_WORK, ek_leading(n)), blocked, blocked);
    ek_dense_copy(
        solver, &(ek_copy){ek_transposed(rest), rest, n - blocked, n - blocked, .part = EK_ABOVE});
    for (size_t head = blocked; head < n; head++) {
        if (head % KG_PANEL == 0)
            EK_TRY(report(solver, "tridiagonalise", head, false));
        EK_LAUNCH(solver->stream, kg_tridiagonal_step, &layout->spec,
                  bundles_from(layout, head + 1, KG_BUNDLE), ek_uint(n),
                  ek_space_arg(solver, EK_WORK), ek_ulong(ek_leading(n)), ek_uint(head),
                  ek_uint(head == blocked), ek_space_arg(solver, EK_LARGE),
                  ek_space_arg(solver, EK_REFLECTORS));
    }
    return solver->stream->status;
}

/* The two kernels take turns, and each adds up what the other's groups left. */
static void bidiagonal_half(ek_dense *solver, ek_call call, size_t k, size_t earlier_groups)
{
    const ek_layout *layout = &solver->layout;
    const ek_arg args[] = {ek_uint(layout->work_rows),
                           ek_uint(layout->order),
                           ek_space_arg(solver, EK_WORK),
                           ek_ulong(ek_leading(layout->work_rows)),
                           ek_uint(k),
                           ek_space_arg(solver, EK_MEDIUM),
                           ek_space_arg(solver, EK_SMALL),
                           ek_space_arg(solver, EK_LARGE),
                           ek_space_arg(solver, EK_TABLES),
                           ek_uint(earlier_groups),
                           ek_space_arg(solver, EK_REFLECTORS)};
    call.args = args;
    call.arg_count = sizeof args / sizeof *args;
    ek_launch(solver->stream, &call);
}

ekiln_status ek_bidiagonalise(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const size_t most_groups = most_pass_groups(layout);
    size_t groups = 0;
    for (size_t k = 0; k < n; k++) {
        bidiagonal_half(solver,
                        (ek_call){kg_bidiagonal_column, &layout->spec, sizeof layout->spec,
                                  column_groups(layout, k)},
                        k, groups);
        if (k % KG_PANEL == 0) {
            EK_TRY(report(solver, "bidiagonalise", k, false));
            if (k > 0)
                subtract_panel(solver, k);
        }
        const kg_pass_spec pass = kg_pass_for(layout->profile, layout->spec.f64,
                                              layout->work_rows - k / KG_PANEL * KG_PANEL);
        groups = ek_least(most_groups, bundles_from(layout, k + 1, pass.width));
        bidiagonal_half(solver, (ek_call){kg_bidiagonal_pass, &pass, sizeof pass, groups}, k,
                        column_groups(layout, k));
    }
    bidiagonal_half(solver,
                    (ek_call){kg_bidiagonal_column, &layout->spec, sizeof layout->spec,
                              column_groups(layout, n)},
                    n, groups);
    return solver->stream->status;
}

ekiln_status ek_factor_qr(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const ek_matrix a = ek_columns_in(solver, EK_TALL, ek_leading(layout->rows));
    const size_t groups = qr_groups(layout);
    for (size_t first = 0; first < n; first += KG_PANEL) {
        EK_TRY(report(solver, "qr", first, true));
        const size_t end = ek_least(first + KG_PANEL, n);
        for (size_t head = first; head <= end; head++)
            EK_LAUNCH(solver->stream, kg_qr_step, &layout->spec, groups, ek_uint(layout->rows),
                      ek_mem(a.memory), ek_ulong(a.across), ek_uint(head), ek_uint(end - head),
                      ek_uint(head == first), ek_space_arg(solver, EK_TABLES),
                      ek_space_arg(solver, EK_REFLECTORS), ek_uint(2 * n));
        const ek_reflectors panel = {ek_corner(a, first, first), layout->rows - first, end - first,
                                     2 * n + first};
        if (end < n)
            ek_reflect_forwards(solver, &panel, ek_corner(a, first, end), n - end);
    }
    const size_t leading = ek_leading(n);
    ek_dense_copy(solver, &(ek_copy){a, ek_columns_in(solver, EK_WORK, leading), leading, n,
                                     .part = EK_UPPER, .fills = true});
    return solver->stream->status;
}
