/* A launch costs as much as a pass over a matrix of order 1000, so each reduction takes at most two
 * for a column. A panel and what goes with it are in EK_MEDIUM. */
#include "src/lapack/reductions.h"

#include "src/lapack/copy.h"
#include "src/runtime/view.h"

#include <math.h>

/* The first head that is left to kg_tridiagonal_step. */
static size_t blocked_columns(const ek_needs *needs, size_t order)
{
    const size_t reach = 4 * (size_t)kg_step_group(needs->profile, needs->type);
    return order > reach ? kg_pieces(order - reach, KG_PANEL) * KG_PANEL : 0;
}

static size_t most_pass_groups(const ek_needs *needs, size_t order)
{
    return kg_least(needs->profile->compute_units, kg_pieces(order, KG_BUNDLE));
}

static size_t column_groups(const ek_reduction *r, size_t head)
{
    return kg_pieces(r->rows, KG_PANEL_ROWS) - head / KG_PANEL_ROWS;
}

void ek_reduction_needs(ek_needs *needs, ek_reduction *r)
{
    const size_t n = r->order;
    const size_t leading = ek_leading(r->rows);
    const size_t across = kg_pieces(n, KG_SYMMETRIC_TILE);
    const bool has_panel = !r->symmetric || blocked_columns(needs, n);
    const size_t parts = r->symmetric ? kg_most(across + 1, 4) : most_pass_groups(needs, n);
    const size_t sums = r->symmetric ? across * (across + 1) / 2 + KG_PANEL_TERMS
                                     : (column_groups(r, 0) + parts) * KG_PANEL_TERMS;
    r->offset = ek_whole_lines((n * (r->symmetric ? 1 : 2) + r->more_terms) * KG_REFLECTOR_TERMS);
    r->twin_at = has_panel ? ek_whole_lines(leading * kg_least(KG_PANEL_TERMS, 2 * n)) : 0;
    r->parts_at = r->twin_at + (has_panel ? n * KG_PANEL_TERMS : 0);
    r->sums_at = r->parts_at + parts * leading;
    ek_need(needs, EK_WORK, ek_saturated(leading, n, r->offset), 1);
    ek_need(needs, EK_MEDIUM, r->sums_at + sums, 1);
}

ek_matrix ek_reduced_matrix(const ek_lapack *work, const ek_reduction *r)
{
    ek_matrix a = ek_matrix_in(work, EK_WORK, r->rows, r->order);
    a.offset = r->offset;
    return a;
}

/* For a kernel's `uint order, REDUCTION_PARAMETERS`. */
#define REDUCTION_ARGS(work, r)                                                                    \
    ek_uint((r)->rows), ek_space_arg(work, EK_WORK), ek_ulong((r)->offset),                        \
        ek_ulong(ek_leading((r)->rows)), ek_space_arg(work, EK_MEDIUM), ek_ulong((r)->twin_at),    \
        ek_ulong((r)->parts_at), ek_ulong((r)->sums_at)

static ekiln_status report(ek_lapack *work, const ek_reduction *r, size_t column)
{
    return ek_lapack_progress(work, r->symmetric ? "tridiagonalise" : "bidiagonalise",
                              1 - pow(1 - (double)column / (double)r->order, 2));
}

/* Column `head` is already up to date. */
static void subtract_panel(ek_lapack *work, const ek_reduction *r, size_t head)
{
    const ek_matrix panel = ek_matrix_in(work, EK_MEDIUM, r->rows, KG_PANEL_TERMS);
    ek_matrix twin = ek_matrix_in(work, EK_MEDIUM, KG_PANEL_TERMS, r->order);
    twin.offset = r->twin_at;
    const ek_matrix rest = ek_corner(ek_reduced_matrix(work, r), head, head + 1);
    ek_lapack_gemm(
        work, &(ek_product){-1, ek_corner(panel, head, 0), ek_corner(twin, 0, head + 1), 1,
                            ek_structured(rest, r->symmetric ? EK_LOWER_TRIANGLE : EK_GENERAL)});
}

/* That hold a column from `first` on. There is always one, for what else its kernel does. */
static size_t bundles_from(const ek_reduction *r, size_t first, size_t width)
{
    return kg_most(kg_pieces(r->order, width) - first / width, 1);
}

static void blocked_step(ek_lapack *work, const ek_reduction *r, size_t head)
{
    const size_t terms = (head - 1) % KG_PANEL * 2;
    const size_t across = kg_pieces(r->order, KG_SYMMETRIC_TILE) - head / KG_SYMMETRIC_TILE;
    const size_t tiles = across * (across + 1) / 2;
    EK_DENSE_LAUNCH(work, kg_symmetric_product, terms + 1 + tiles, REDUCTION_ARGS(work, r),
                    ek_uint(head), ek_uint(terms));
    EK_DENSE_LAUNCH(work, kg_tridiagonal_column, column_groups(r, head), REDUCTION_ARGS(work, r),
                    ek_uint(head), ek_uint(terms), ek_uint(across + 1), ek_uint(tiles));
}

static ekiln_status tridiagonalise(ek_lapack *work, const ek_reduction *r)
{
    const size_t blocked = blocked_columns(&work->needs, r->order);
    for (size_t first = 0; first < blocked; first += KG_PANEL) {
        EK_TRY(report(work, r, first));
        for (size_t head = first + 1; head <= first + KG_PANEL; head++)
            blocked_step(work, r, head);
        subtract_panel(work, r, first + KG_PANEL);
    }

    const ek_matrix rest = ek_corner(ek_reduced_matrix(work, r), blocked, blocked);
    ek_copy_band(work, &(ek_copy){ek_transposed(rest), rest, EK_ABOVE});
    for (size_t head = blocked; head < r->order; head++) {
        if (head % KG_PANEL == 0)
            EK_TRY(report(work, r, head));
        EK_DENSE_LAUNCH(work, kg_tridiagonal_step, bundles_from(r, head + 1, KG_BUNDLE),
                        REDUCTION_ARGS(work, r), ek_uint(head), ek_uint(head == blocked));
    }
    return EKILN_OK;
}

static void bidiagonal_column(ek_lapack *work, const ek_reduction *r, size_t head,
                              size_t pass_groups)
{
    EK_DENSE_LAUNCH(work, kg_bidiagonal_column, column_groups(r, head), REDUCTION_ARGS(work, r),
                    ek_uint(r->order), ek_uint(head), ek_uint(pass_groups));
}

static ekiln_status bidiagonalise(ek_lapack *work, const ek_reduction *r)
{
    const size_t n = r->order;
    bidiagonal_column(work, r, 0, 0);
    for (size_t first = 0; first < n; first += KG_PANEL) {
        EK_TRY(report(work, r, first));
        if (first > 0)
            subtract_panel(work, r, first);
        const kg_pass_spec pass =
            kg_pass_for(work->needs.profile, work->needs.type, r->rows - first);
        for (size_t k = first; k < kg_least(first + KG_PANEL, n); k++) {
            const size_t groups =
                kg_least(most_pass_groups(&work->needs, n), bundles_from(r, k + 1, pass.width));
            EK_LAUNCH(work->blas.stream, kg_bidiagonal_pass, &pass, groups, REDUCTION_ARGS(work, r),
                      ek_uint(n), ek_uint(k), ek_uint(column_groups(r, k)));
            bidiagonal_column(work, r, k + 1, groups);
        }
    }
    return EKILN_OK;
}

ekiln_status ek_reduce(ek_lapack *work, const ek_reduction *r, double *scratch, double *diagonal,
                       double *off)
{
    const size_t n = r->order, before_off = ek_right_reflectors(work, r).first;
    EK_TRY((r->symmetric ? tridiagonalise : bidiagonalise)(work, r));
    EK_TRY(ek_read_reals(work->blas.stream, work->spaces[EK_WORK]->memory, work->needs.type,
                         (before_off + n) * KG_REFLECTOR_TERMS, scratch));
    for (size_t i = 0; i < n; i++) {
        const double *reflector = scratch + i * KG_REFLECTOR_TERMS;
        diagonal[i] = reflector[r->symmetric ? KG_DIAGONAL : KG_BETA];
        off[i] = i + 1 < n ? reflector[before_off * KG_REFLECTOR_TERMS + KG_BETA] : 0;
    }
    return EKILN_OK;
}

ek_reflectors ek_left_reflectors(const ek_lapack *work, const ek_reduction *r)
{
    return (ek_reflectors){ek_reduced_matrix(work, r), 0};
}

ek_reflectors ek_right_reflectors(const ek_lapack *work, const ek_reduction *r)
{
    const ek_matrix a = ek_reduced_matrix(work, r);
    return (ek_reflectors){
        ek_block(r->symmetric ? a : ek_transposed(a), 1, 0, r->order - 1, r->order - 1),
        r->symmetric ? 0 : r->order};
}
