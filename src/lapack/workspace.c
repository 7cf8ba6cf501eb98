#include "src/lapack/solver.h"
#include "src/runtime/view.h"

#include <math.h>

/* A tenth of a second's work for a small GPU. */
static const double MOST_MULTIPLICATIONS = 0x1p35;

size_t ek_leading(size_t rows)
{
    if (rows < 256)
        return kg_pieces(rows, 4) * 4;
    /* Columns start on cache lines, but not all in one set. */
    const size_t leading = ek_whole_lines(rows);
    return leading % 512 ? leading : ek_whole_lines(leading + 1);
}

void ek_need(ek_layout *layout, ek_space space, size_t rows, size_t columns)
{
    layout->reals[space] = kg_most(layout->reals[space], ek_saturated(rows, columns, 0));
}

size_t ek_work_offset(const ek_layout *layout)
{
    return ek_whole_lines(layout->order * (layout->symmetric ? 1 : 3) * KG_REFLECTOR_TERMS);
}

ek_matrix ek_work_matrix(const ek_dense *solver)
{
    ek_matrix work = ek_columns_in(solver, EK_WORK, ek_leading(solver->layout.work_rows));
    work.offset = ek_work_offset(&solver->layout);
    return work;
}

void ek_dense_copy(ek_dense *solver, const ek_copy *copy)
{
    static const struct {
        int64_t lowest, highest;
    } bands[] = {[EK_WHOLE] = {INT64_MIN, INT64_MAX},
                 [EK_LOWER] = {0, INT64_MAX},
                 [EK_BELOW] = {1, INT64_MAX},
                 [EK_UPPER] = {INT64_MIN, 0},
                 [EK_ABOVE] = {INT64_MIN, -1}};
    const kg_dense_spec *spec = &solver->layout.spec;
    const ek_matrix from = copy->from;
    const ek_matrix to = copy->to;
    /* One factor may not be able to hold the scale. */
    const int half = copy->exponent / 2;
    EK_LAUNCH(solver->stream, kg_copy_part, spec,
              kg_pieces(copy->rows, KG_TILE_SIDE) * kg_pieces(copy->columns, KG_TILE_SIDE),
              ek_uint(copy->rows), ek_uint(copy->columns), ek_uint(copy->rows - copy->added_rows),
              ek_ulong((uint64_t)bands[copy->part].lowest),
              ek_ulong((uint64_t)bands[copy->part].highest), ek_uint(copy->fills),
              ek_real(spec->f64, ldexp(1, half)),
              ek_real(spec->f64, ldexp(1, copy->exponent - half)), ek_mem(from.memory),
              ek_ulong(from.offset), ek_ulong(from.down), ek_ulong(from.across), ek_mem(to.memory),
              ek_ulong(to.offset), ek_ulong(to.down), ek_ulong(to.across));
}

void ek_dense_multiply(ek_dense *solver, ek_gemm product)
{
    product.f64 = solver->layout.spec.f64;
    product.batch = kg_most(product.batch, 1);
    const double for_each_column =
        (double)product.rows * (double)kg_most(product.depth, 1) * (double)product.batch;
    const size_t width = kg_pieces((size_t)(MOST_MULTIPLICATIONS / for_each_column) + 1, 128) * 128;
    for (size_t left = 0; left < product.columns; left += width) {
        const size_t top = product.lower ? left : 0;
        ek_gemm part = product;
        part.rows -= top;
        part.columns = kg_least(width, product.columns - left);
        part.a = ek_corner(product.a, top, 0);
        part.b = ek_corner(product.b, 0, left);
        part.c = ek_corner(product.c, top, left);
        ek_multiply_general(solver->stream, &part);
    }
}

ekiln_status ek_dense_progress(ek_dense *solver, const char *step, double done)
{
    const ekiln_launch *launch = solver->job->launch;
    return ek_stream_progress(solver->stream, launch, step,
                              ((double)solver->job->index + done) / (double)launch->batch);
}
