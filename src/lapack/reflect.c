/* Applying reflectors a block at a time, as c -= V T V' c. V is in EK_MEDIUM, V' V in EK_SMALL and
 * V' c in EK_LARGE. */
#include "src/lapack/solver.h"

enum {
    PRODUCT_TILE = 128,
    LEAST_DEPTH = 128,
    /* Longer sums in f32 lose digits when their terms are alike. */
    LONGEST_DEPTH = 2048
};

static size_t block_size(const ek_layout *layout, size_t rows, size_t count)
{
    /* At most half the rows, which keeps the workspace of small orders in bounds. */
    const size_t half = kg_pieces(rows, 2 * KG_PANEL) * KG_PANEL;
    return kg_least(kg_least(kg_reflector_block(layout->profile), half), count);
}

/* How many parts of a long product fill the device, if there is room for them. */
static size_t wanted_parts(const ek_layout *layout, size_t rows, size_t columns, size_t depth)
{
    const size_t tiles = kg_pieces(rows, PRODUCT_TILE) * kg_pieces(columns, PRODUCT_TILE);
    const size_t filling = 2 * (size_t)layout->profile->compute_units / tiles;
    return kg_most(kg_least(filling, depth / LEAST_DEPTH), kg_pieces(depth, LONGEST_DEPTH));
}

static void need_parts(ek_layout *layout, ek_space space, size_t rows, size_t columns, size_t depth,
                       size_t room)
{
    const size_t parts = wanted_parts(layout, rows, columns, depth);
    ek_need(layout, space, rows * columns, kg_most(kg_least(parts, room / (rows * columns)), 1));
}

void ek_reflection_needs(ek_layout *layout, size_t rows, size_t count, size_t columns)
{
    if (count == 0 || columns == 0)
        return;
    const size_t block = block_size(layout, rows, count);
    const size_t input = layout->rows * layout->order;
    ek_need(layout, EK_MEDIUM, ek_leading(rows), block);
    need_parts(layout, EK_SMALL, block, block, rows, input / 4);
    need_parts(layout, EK_LARGE, block, columns, rows, input / 2);
}

/* Puts v' c, which is small beside its depth, at the start of a space. */
static void project(ek_dense *solver, ek_matrix v, size_t count, ek_matrix c, size_t columns,
                    size_t depth, ek_space space)
{
    const ek_layout *layout = &solver->layout;
    const size_t entries = count * columns;
    const size_t parts =
        kg_least(wanted_parts(layout, count, columns, depth), layout->reals[space] / entries);
    const size_t share = parts > 1 ? depth / parts / 4 * 4 : depth;
    ek_gemm product = {.rows = count,
                       .columns = columns,
                       .depth = share,
                       .batch = parts,
                       .a = ek_transposed(v),
                       .b = c,
                       .c = ek_columns_in(solver, space, count),
                       .alpha = 1};
    product.a.stride = share * v.down;
    product.b.stride = share * c.down;
    product.c.stride = entries;
    ek_dense_multiply(solver, product);
    if (parts == 1)
        return;
    product.a = ek_member(product.a, parts);
    product.b = ek_member(product.b, parts);
    product.depth = depth - parts * share;
    product.batch = 1;
    product.beta = 1;
    if (product.depth)
        ek_dense_multiply(solver, product);
    EK_LAUNCH(solver->stream, kg_add_parts, &layout->spec,
              kg_pieces(entries, kg_dense_group(layout->profile)), ek_uint(entries), ek_uint(parts),
              ek_space_arg(solver, space));
}

static void reflect(ek_dense *solver, const ek_reflectors *q, bool transposed, ek_matrix c,
                    size_t columns, size_t filled)
{
    const ek_matrix v = ek_columns_in(solver, EK_MEDIUM, ek_leading(q->rows));
    ek_dense_copy(solver,
                  &(ek_copy){q->tails, v, q->rows, q->count, .part = EK_BELOW, .fills = true});
    project(solver, v, q->count, v, q->count, q->rows, EK_SMALL);
    project(solver, v, q->count, c, columns, filled, EK_LARGE);
    EK_LAUNCH(solver->stream, kg_block_solve, &solver->layout.spec, kg_pieces(columns, KG_BUNDLE),
              ek_uint(q->count), ek_uint(columns), ek_uint(transposed),
              ek_space_arg(solver, EK_SMALL), ek_space_arg(solver, EK_WORK), ek_uint(q->first),
              ek_space_arg(solver, EK_LARGE));
    ek_dense_multiply(solver, (ek_gemm){.rows = q->rows,
                                        .columns = columns,
                                        .depth = q->count,
                                        .a = v,
                                        .b = ek_columns_in(solver, EK_LARGE, q->count),
                                        .c = c,
                                        .alpha = -1,
                                        .beta = 1});
}

void ek_reflect_forwards(ek_dense *solver, const ek_reflectors *q, ek_matrix c, size_t columns)
{
    reflect(solver, q, true, c, columns, q->rows);
}

void ek_reflect_back(ek_dense *solver, const ek_reflectors *q, ek_matrix c, size_t columns,
                     size_t filled)
{
    if (q->count == 0)
        return;
    const size_t block = block_size(&solver->layout, q->rows, q->count);
    for (size_t i = kg_pieces(q->count, block); i-- > 0; filled = q->rows) {
        const size_t top = i * block;
        const ek_reflectors some = {ek_corner(q->tails, top, top), q->rows - top,
                                    kg_least(block, q->count - top), q->first + top};
        reflect(solver, &some, false, ek_corner(c, top, 0), columns, filled - top);
    }
}
