/* Householder reductions. A launch costs as much as a pass over a matrix of order 1000, so each
 * takes at most two for a column. A panel and what goes with it are in EK_MEDIUM. */
#include "src/lapack/solver.h"

/* Where the reduction lies in a run's progress. */
static const double REDUCTION_START = 0.02, REDUCTION_END = 0.75;

/* The first head that is left to kg_tridiagonal_step. */
static size_t blocked_columns(const ek_layout *layout)
{
    const size_t reach = 4 * (size_t)kg_step_group(layout->profile, layout->spec.f64);
    return layout->order > reach ? kg_pieces(layout->order - reach, KG_PANEL) * KG_PANEL : 0;
}

static size_t most_pass_groups(const ek_layout *layout)
{
    return kg_least(layout->profile->compute_units, kg_pieces(layout->order, KG_BUNDLE));
}

static size_t qr_groups(const ek_layout *layout)
{
    return kg_least(layout->profile->compute_units,
                    kg_pieces(layout->rows, kg_dense_group(layout->profile)));
}

static size_t column_groups(const ek_layout *layout, size_t head)
{
    return kg_pieces(layout->work_rows, KG_PANEL_ROWS) - head / KG_PANEL_ROWS;
}

void ek_reduction_needs(ek_layout *layout)
{
    const size_t n = layout->order;
    const size_t leading = ek_leading(layout->work_rows);
    const size_t across = kg_pieces(n, KG_SYMMETRIC_TILE);
    const bool has_panel = !layout->symmetric || blocked_columns(layout);
    const size_t parts = layout->symmetric ? kg_most(across + 1, 4) : most_pass_groups(layout);
    const size_t sums = layout->symmetric ? across * (across + 1) / 2 + KG_PANEL_TERMS
                                          : (column_groups(layout, 0) + parts) * KG_PANEL_TERMS;
    layout->twin_at = has_panel ? ek_whole_lines(leading * kg_least(KG_PANEL_TERMS, 2 * n)) : 0;
    layout->parts_at = layout->twin_at + (has_panel ? n * KG_PANEL_TERMS : 0);
    layout->sums_at = layout->parts_at + parts * leading;
    ek_need(layout, EK_MEDIUM, layout->sums_at + sums, 1);
    if (layout->qr_first) {
        ek_need(layout, EK_TABLES, KG_PANEL_TERMS, 2 * qr_groups(layout));
        ek_reflection_needs(layout, layout->rows, kg_least(n, KG_PANEL), n);
    }
}

/* For a kernel's `uint order, REDUCTION_PARAMETERS`. */
#define REDUCTION_ARGS(solver)                                                                     \
    ek_uint((solver)->layout.work_rows), ek_space_arg(solver, EK_WORK),                            \
        ek_ulong(ek_work_offset(&(solver)->layout)),                                               \
        ek_ulong(ek_leading((solver)->layout.work_rows)), ek_space_arg(solver, EK_MEDIUM),         \
        ek_ulong((solver)->layout.twin_at), ek_ulong((solver)->layout.parts_at),                   \
        ek_ulong((solver)->layout.sums_at)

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
    ek_matrix twin = ek_columns_in(solver, EK_MEDIUM, KG_PANEL_TERMS);
    twin.offset = layout->twin_at;
    ek_dense_multiply(solver,
                      (ek_gemm){
                          .rows = layout->work_rows - head,
                          .columns = layout->order - head - 1,
                          .depth = KG_PANEL_TERMS,
                          .a = ek_corner(ek_columns_in(solver, EK_MEDIUM, leading), head, 0),
                          .b = ek_corner(twin, 0, head + 1),
                          .c = ek_corner(ek_work_matrix(solver), head, head + 1),
                          .alpha = -1,
                          .beta = 1,
                          .lower = layout->symmetric,
                      });
}

/* That hold a column from `first` on. There is always one, for what else its kernel does. */
static size_t bundles_from(const ek_layout *layout, size_t first, size_t width)
{
    return kg_most(kg_pieces(layout->order, width) - first / width, 1);
}

static void blocked_step(ek_dense *solver, size_t head)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    const size_t terms = (head - 1) % KG_PANEL * 2;
    const size_t across = kg_pieces(n, KG_SYMMETRIC_TILE) - head / KG_SYMMETRIC_TILE;
    const size_t tiles = across * (across + 1) / 2;
    EK_LAUNCH(solver->stream, kg_symmetric_product, &layout->spec, terms + 1 + tiles,
              REDUCTION_ARGS(solver), ek_uint(head), ek_uint(terms));
    EK_LAUNCH(solver->stream, kg_tridiagonal_column, &layout->spec, column_groups(layout, head),
              REDUCTION_ARGS(solver), ek_uint(head), ek_uint(terms), ek_uint(across + 1),
              ek_uint(tiles));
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

    const ek_matrix rest = ek_corner(ek_work_matrix(solver), blocked, blocked);
    ek_dense_copy(
        solver, &(ek_copy){ek_transposed(rest), rest, n - blocked, n - blocked, .part = EK_ABOVE});
    for (size_t head = blocked; head < n; head++) {
        if (head % KG_PANEL == 0)
            EK_TRY(report(solver, "tridiagonalise", head, false));
        EK_LAUNCH(solver->stream, kg_tridiagonal_step, &layout->spec,
                  bundles_from(layout, head + 1, KG_BUNDLE), REDUCTION_ARGS(solver), ek_uint(head),
                  ek_uint(head == blocked));
    }
    return solver->stream->status;
}

static void bidiagonal_column(ek_dense *solver, size_t head, size_t pass_groups)
{
    const ek_layout *layout = &solver->layout;
    EK_LAUNCH(solver->stream, kg_bidiagonal_column, &layout->spec, column_groups(layout, head),
              REDUCTION_ARGS(solver), ek_uint(layout->order), ek_uint(head), ek_uint(pass_groups));
}

ekiln_status ek_bidiagonalise(ek_dense *solver)
{
    const ek_layout *layout = &solver->layout;
    const size_t n = layout->order;
    bidiagonal_column(solver, 0, 0);
    for (size_t first = 0; first < n; first += KG_PANEL) {
        EK_TRY(report(solver, "bidiagonalise", first, false));
        if (first > 0)
            subtract_panel(solver, first);
        const kg_pass_spec pass =
            kg_pass_for(layout->profile, layout->spec.f64, layout->work_rows - first);
        for (size_t k = first; k < kg_least(first + KG_PANEL, n); k++) {
            const size_t groups =
                kg_least(most_pass_groups(layout), bundles_from(layout, k + 1, pass.width));
            EK_LAUNCH(solver->stream, kg_bidiagonal_pass, &pass, groups, REDUCTION_ARGS(solver),
                      ek_uint(n), ek_uint(k), ek_uint(column_groups(layout, k)));
            bidiagonal_column(solver, k + 1, groups);
        }
    }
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
        const size_t end = kg_least(first + KG_PANEL, n);
        for (size_t head = first; head <= end; head++)
            EK_LAUNCH(solver->stream, kg_qr_step, &layout->spec, groups, ek_uint(layout->rows),
                      ek_mem(a.memory), ek_ulong(a.across), ek_uint(head), ek_uint(end - head),
                      ek_uint(head == first), ek_space_arg(solver, EK_TABLES),
                      ek_space_arg(solver, EK_WORK), ek_uint(2 * n));
        const ek_reflectors panel = {ek_corner(a, first, first), layout->rows - first, end - first,
                                     2 * n + first};
        if (end < n)
            ek_reflect_forwards(solver, &panel, ek_corner(a, first, end), n - end);
    }
    const size_t leading = ek_leading(n);
    ek_dense_copy(
        solver, &(ek_copy){a, ek_work_matrix(solver), leading, n, .part = EK_UPPER, .fills = true});
    return solver->stream->status;
}
