#include "src/lapack/solver.h"
#include "src/runtime/view.h"

#include <math.h>
#include <string.h>

enum {
    MOST_GROUPS = 1024,
    ENTRIES_FOR_AN_ITEM = 4
};

/* What kg_find_largest writes. */
typedef struct finding {
    uint64_t bits, place;
} finding;

static size_t search_groups(const ek_layout *layout)
{
    const size_t entries = kg_dense_group(layout->profile) * ENTRIES_FOR_AN_ITEM;
    const size_t enough = kg_least(MOST_GROUPS, 8 * (size_t)layout->profile->compute_units);
    return kg_least(enough, kg_pieces(layout->rows * layout->order, entries));
}

void ek_load_needs(ek_layout *layout)
{
    ek_need(layout, EK_TABLES, search_groups(layout), sizeof(finding) / sizeof(float));
    ek_need(layout, EK_WORK,
            ek_saturated(ek_leading(layout->work_rows), layout->order, ek_work_offset(layout)), 1);
    if (layout->qr_first)
        ek_need(layout, EK_TALL, ek_leading(layout->rows), layout->order);
}

static double from_bits(uint64_t bits, bool f64)
{
    const uint32_t narrow_bits = (uint32_t)bits;
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    return f64 ? wide : narrow;
}

static ekiln_status find_largest(ek_dense *solver, double *largest)
{
    const ek_layout *layout = &solver->layout;
    const ek_matrix a = solver->job->a;
    const size_t rows = layout->transposed ? layout->order : layout->rows;
    const size_t columns = layout->transposed ? layout->rows : layout->order;
    const bool by_columns = a.down == 1;
    const size_t length = by_columns ? rows : columns;
    const size_t groups = search_groups(layout);
    EK_LAUNCH(solver->stream, kg_find_largest, &layout->spec, groups,
              ek_uint(by_columns ? columns : rows), ek_uint(length), ek_mem(a.memory),
              ek_ulong(a.offset), ek_ulong(by_columns ? a.across : a.down),
              ek_ulong(layout->symmetric && by_columns ? 0 : (uint64_t)INT64_MIN),
              ek_ulong(layout->symmetric && !by_columns ? 0 : INT64_MAX),
              ek_space_arg(solver, EK_TABLES));
    finding found[MOST_GROUPS];
    EK_TRY(
        ek_read(solver->stream, solver->spaces[EK_TABLES].memory, groups * sizeof *found, found));
    finding best = {0};
    for (size_t i = 0; i < groups; i++)
        best = found[i].bits > best.bits ? found[i] : best;
    *largest = from_bits(best.bits, layout->spec.f64);
    if (isfinite(*largest))
        return EKILN_OK;
    const size_t line = (size_t)(best.place / length);
    const size_t place = (size_t)(best.place % length);
    return EK_FAIL(EKILN_NOT_FINITE,
                   "matrix %zu has a NaN or an infinity at row %zu, column %zu (counted from 0)",
                   solver->job->index, by_columns ? place : line, by_columns ? line : place);
}

ek_matrix ek_loaded_matrix(const ek_dense *solver)
{
    return solver->layout.qr_first ? ek_columns_in(solver, EK_TALL, ek_leading(solver->layout.rows))
                                   : ek_work_matrix(solver);
}

ekiln_status ek_load(ek_dense *solver, int *exponent)
{
    const ek_layout *layout = &solver->layout;
    double largest = 0;
    EK_TRY(find_largest(solver, &largest));
    *exponent = largest > 0 ? ilogb(largest) : 0;
    const size_t leading = ek_leading(layout->rows);
    const ek_matrix a = solver->job->a;
    ek_dense_copy(solver, &(ek_copy){
                              .from = layout->transposed ? ek_transposed(a) : a,
                              .to = ek_loaded_matrix(solver),
                              .rows = leading,
                              .columns = layout->order,
                              .added_rows = leading - layout->rows,
                              .part = layout->symmetric ? EK_LOWER : EK_WHOLE,
                              .fills = true,
                              .exponent = -*exponent,
                          });
    return solver->stream->status;
}
