#include "src/lapack/copy.h"

#include <math.h>

enum {
    MOST_GROUPS = 1024,
    ENTRIES_FOR_AN_ITEM = 4
};

void ek_copy_band(ek_lapack *work, const ek_copy *copy)
{
    static const struct {
        int64_t lowest, highest;
    } bands[] = {[EK_WHOLE] = {INT64_MIN, INT64_MAX},
                 [EK_LOWER] = {0, INT64_MAX},
                 [EK_BELOW] = {1, INT64_MAX},
                 [EK_UPPER] = {INT64_MIN, 0},
                 [EK_ABOVE] = {INT64_MIN, -1}};
    const ek_matrix from = copy->from;
    const ek_matrix to = copy->to;
    /* One factor may not be able to hold the scale. */
    const int half = copy->exponent / 2;
    EK_DENSE_LAUNCH(
        work, kg_copy_part, kg_pieces(to.rows, KG_TILE_SIDE) * kg_pieces(to.columns, KG_TILE_SIDE),
        ek_uint(to.rows), ek_uint(to.columns), ek_uint(kg_least(from.rows, to.rows)),
        ek_ulong((uint64_t)bands[copy->band].lowest), ek_ulong((uint64_t)bands[copy->band].highest),
        ek_uint(copy->fills), ek_real(to.type, ldexp(1, half)),
        ek_real(to.type, ldexp(1, copy->exponent - half)), ek_mem(from.memory),
        ek_ulong(from.offset), ek_ulong(from.down), ek_ulong(from.across), ek_mem(to.memory),
        ek_ulong(to.offset), ek_ulong(to.down), ek_ulong(to.across));
}

/* What kg_find_largest writes. */
typedef struct finding {
    uint64_t bits, place;
} finding;

static size_t search_groups(const kg_profile *profile, size_t entries)
{
    const size_t enough = kg_least(MOST_GROUPS, 8 * (size_t)profile->compute_units);
    return kg_least(enough, kg_pieces(entries, kg_dense_group(profile) * ENTRIES_FOR_AN_ITEM));
}

void ek_largest_needs(ek_needs *needs, size_t entries)
{
    ek_need(needs, EK_TABLES, search_groups(needs->profile, entries),
            sizeof(finding) / sizeof(float));
}

ekiln_status ek_find_largest(ek_lapack *work, ek_matrix a, size_t number, double *largest)
{
    const bool by_columns = a.down == 1, is_triangle = a.structure == EK_HERMITIAN;
    const size_t length = by_columns ? a.rows : a.columns;
    const size_t groups = search_groups(work->needs.profile, a.rows * a.columns);
    EK_DENSE_LAUNCH(
        work, kg_find_largest, groups, ek_uint(by_columns ? a.columns : a.rows), ek_uint(length),
        ek_mem(a.memory), ek_ulong(a.offset), ek_ulong(ek_leading_of(&a)),
        ek_ulong(is_triangle && by_columns ? 0 : (uint64_t)INT64_MIN),
        ek_ulong(is_triangle && !by_columns ? 0 : INT64_MAX), ek_space_arg(work, EK_TABLES));
    finding found[MOST_GROUPS];
    EK_TRY(
        ek_read(work->blas.stream, work->spaces[EK_TABLES]->memory, groups * sizeof *found, found));
    finding best = {0};
    for (size_t i = 0; i < groups; i++)
        best = found[i].bits > best.bits ? found[i] : best;
    const uint32_t low = (uint32_t)best.bits;
    *largest = ek_get_number(kg_words(a.type) == 2 ? (const void *)&best.bits : &low, a.type, 0);
    if (isfinite(*largest))
        return EKILN_OK;
    const size_t line = (size_t)(best.place / length);
    const size_t place = (size_t)(best.place % length);
    return EK_FAIL(EKILN_NOT_FINITE,
                   "matrix %zu has a NaN or an infinity at row %zu, column %zu (counted from 0)",
                   number, by_columns ? place : line, by_columns ? line : place);
}
