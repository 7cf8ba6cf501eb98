#include "kernelgen/gemm/strided_operands.h"

#include "kernelgen/core/prelude.h"

static void define_matrices(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            global const element *at;
            ulong leading;
            uint first, count; /* the tile's first row, and the matrix's rows */
            bool along_terms;  /* its lines in memory are rows */
            bool symmetric;
        } operand;

        typedef struct {
            operand x, y;
            uint depth;
            global element *c;
            ulong c_down, c_across;
            real alpha, beta;
        } operands;

        /* Rows count from the tile's first. Outside the matrix, entries are 0. */
        INLINE element entry(const operand *m, uint row, uint term, uint depth) {
            row += m->first;
            const bool by_rows = m->along_terms != (m->symmetric && term > row);
            return row < m->count && term < depth
                   ? m->at[(by_rows ? row : term) * m->leading + (by_rows ? term : row)] : 0;
        }

        INLINE bool is_inside(const operands *in, uint row, uint column) {
            return in->x.first + row < in->x.count && in->y.first + column < in->y.count;
        }

        INLINE global element *result_at(const operands *in, uint row, uint column) {
            return in->c + row * in->c_down + column * in->c_across;
        }

        INLINE element old_result(const operands *in, uint row, uint column) {
            return in->beta != 0 && is_inside(in, row, column) ? *result_at(in, row, column) : 0;
        }

        INLINE element blend(const operands *in, real sum, element old) {
            return narrow(in->alpha * sum + in->beta * widen(old));
        }
    ));
}

/* Tiles go down bands of rows, so that those that run together share their operands in the cache.
 */
static void define_placing(kg_source *source)
{
    kg_define(source, "BAND", 16);
    kg_code(source, CL(
        /* The tile's first row and column, and its matrix. Its sides are shifted left by
         * `larger`. */
        INLINE uint3 locate(uint tile, uint rows, uint columns, uint larger) {
            const uint high = ((rows - 1) / TILE_ROWS >> larger) + 1;
            const uint wide = ((columns - 1) / TILE_COLUMNS >> larger) + 1;
            if (high * wide == 1)
                return (uint3)(0, 0, tile);
            const uint within = tile % (high * wide), top = within / wide / BAND * BAND;
            const uint in_band = within - top * wide, band = min(high - top, (uint)BAND);
            return (uint3)((top + in_band % band) * TILE_ROWS << larger,
                           in_band / band * TILE_COLUMNS << larger, tile / (high * wide));
        }
    ));
    kg_define_text(source, "OPERAND(m, M, first, count)",
                   CL(
        {m + m##_offset + place.z * m##_stride, m##_leading, first, count,
         (form & M##_BY_ROWS) != 0, (form & M##_SYMMETRIC) != 0}
    ));
    kg_define_text(source, "OPERANDS",
                   CL(
        {OPERAND(x, X, place.x, rows), OPERAND(y, Y, place.y, columns), depth,
         c + c_offset + place.z * c_stride + place.x * c_down + place.y * c_across, c_down,
         c_across, alpha, beta}
    ));
}

void kg_begin_strided(kg_source *source, const kg_strided_spec *spec, const char *name,
                      unsigned group_size)
{
    kg_begin(source, name, group_size);
    kg_define_type(source, "real", kg_strided_sums(spec));
    kg_define_element(source, spec->type);
    kg_define(source, "TILE_ROWS", spec->tile.rows);
    kg_define(source, "TILE_COLUMNS", spec->tile.columns);
    kg_define(source, "X_SYMMETRIC", KG_X_SYMMETRIC);
    kg_define(source, "Y_SYMMETRIC", KG_Y_SYMMETRIC);
    kg_define(source, "X_BY_ROWS", KG_X_BY_ROWS);
    kg_define(source, "Y_BY_ROWS", KG_Y_BY_ROWS);
    kg_define_text(source, "STRIDED_PARAMETERS",
                   CL(
        uint rows, uint columns, uint depth, uint form, real alpha, real beta,
        global const element *x, ulong x_offset, ulong x_leading, ulong x_stride,
        global const element *y, ulong y_offset, ulong y_leading, ulong y_stride,
        global element *c, ulong c_offset, ulong c_down, ulong c_across, ulong c_stride,
        ulong first_tile, uint tiles
    ));
    define_matrices(source);
    define_placing(source);
}
