#include "src/lapack/work.h"

#include "src/runtime/view.h"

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

void ek_need(ek_needs *needs, ek_space space, size_t rows, size_t columns)
{
    needs->reals[space] = kg_most(needs->reals[space], ek_saturated(rows, columns, 0));
}

uint64_t ek_needed_bytes(const ek_needs *needs)
{
    size_t bytes = 0;
    for (ek_space space = 0; space < EK_SPACES; space++)
        bytes = ek_saturated(needs->reals[space], kg_bytes(needs->type), bytes);
    return bytes;
}

ekiln_status ek_reserve_needs(ek_lapack *work)
{
    for (ek_space space = 0; space < EK_SPACES; space++)
        ek_reserve(work->blas.stream, work->spaces[space],
                   ek_saturated(work->needs.reals[space], kg_bytes(work->needs.type), 0));
    /* A trace only samples a range of sizes, and the steps' products do not grow evenly with them.
     */
    work->blas.sizes_vary |= ek_stream_traces(work->blas.stream);
    return work->blas.stream->status;
}

void ek_lapack_gemm(ek_lapack *work, const ek_product *product)
{
    const ek_matrix *c = &product->c;
    const size_t depth = product->a.columns;
    const double for_each_column = (double)c->rows * (double)kg_most(depth, 1) * (double)c->batch;
    const size_t width = kg_pieces((size_t)(MOST_MULTIPLICATIONS / for_each_column) + 1, 128) * 128;
    for (size_t left = 0; left < c->columns; left += width) {
        const size_t top = c->structure == EK_LOWER_TRIANGLE ? left : 0;
        const size_t columns = kg_least(width, c->columns - left);
        ek_gemm(&work->blas,
                &(ek_product){product->alpha, ek_corner(product->a, top, 0),
                              ek_block(product->b, 0, left, depth, columns), product->beta,
                              ek_block(*c, top, left, c->rows - top, columns)});
    }
}

ekiln_status ek_lapack_progress(ek_lapack *work, const char *step, double done)
{
    const ek_pace *pace = &work->pace;
    return pace->launch ? ek_stream_progress(work->blas.stream, pace->launch, step,
                                             pace->from + done * (pace->to - pace->from))
                        : work->blas.stream->status;
}
