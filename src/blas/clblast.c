#include "src/blas/clblast.h"

#include <clblast_c.h>
#include <limits.h>
#include <math.h>

/* CLBlast's first call of a routine is not thread-safe, and its caches are the whole process's. */
static ek_lock clblast_lock = EK_LOCK_INIT;

bool ek_clblast_serves(const ek_matrix *c)
{
    /* Its kernels index with unchecked ints. */
    return kg_bytes(c->type) > 2 && c->stride == 0 && c->down * c->down <= INT_MAX;
}

/* Panels of a quarter of the order skip most of the upper triangle, and keep the scratch small. */
static size_t largest_panel(size_t order)
{
    const size_t n = kg_padded(order);
    return n <= 512 ? n : kg_padded(n < 2048 ? 512 : n / 4);
}

/* Copies of two strips and a panel, each padded to CLBlast's own blocks. */
static size_t scratch_bytes(size_t order, size_t panel, kg_type type)
{
    panel += KG_BLOCK;
    return (2 * (kg_padded(order) + KG_BLOCK) + panel) * panel * kg_bytes(type);
}

size_t ek_clblast_scratch_bytes(const ek_matrix *c)
{
    return scratch_bytes(c->rows, largest_panel(c->rows), c->type);
}

/* Only the kernel for large products copies its operands, which it must where they are ragged. */
size_t ek_clblast_large_panel(ek_stream *stream, kg_type type)
{
    enum {
        SMALLEST = 512,
        LARGEST = 4096
    };
    size_t side = SMALLEST;
    ek_lock_acquire(&clblast_lock);
    for (size_t bytes = 0; side < LARGEST; side += KG_BLOCK) {
        const size_t n = side + 1;
        const CLBlastStatusCode code =
            (type == KG_F64 ? CLBlastDGemmTempBufferSize : CLBlastSGemmTempBufferSize)(
                CLBlastLayoutRowMajor, CLBlastTransposeYes, CLBlastTransposeNo, n, n, n, 0, n, 0, n,
                0, n, &stream->queue, &bytes);
        if (code != CLBlastSuccess || bytes > 0)
            break;
    }
    ek_lock_release(&clblast_lock);
    return side;
}

static CLBlastStatusCode multiply_panel(ek_stream *stream, const ek_product *product, size_t n,
                                        size_t row, size_t col, size_t panel, cl_mem scratch)
{
    const size_t rows = n - row < panel ? n - row : panel;
    const size_t columns = n - col < panel ? n - col : panel;
    /* By symmetry a strip of rows is the transpose of a strip of columns, the form CLBlast prefers.
     */
    if (product->c.type == KG_F64)
        return CLBlastDgemmWithTempBuffer(
            CLBlastLayoutRowMajor, CLBlastTransposeYes, CLBlastTransposeNo, rows, columns, n, 1,
            product->a.memory, row, n, product->b.memory, col, n, 0, product->c.memory,
            row * n + col, n, &stream->queue, NULL, scratch);
    return CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, CLBlastTransposeYes,
                                      CLBlastTransposeNo, rows, columns, n, 1, product->a.memory,
                                      row, n, product->b.memory, col, n, 0, product->c.memory,
                                      row * n + col, n, &stream->queue, NULL, scratch);
}

void ek_clblast_lower_blocks(ek_blas *blas, const ek_product *product, double call_operations)
{
    ek_stream *stream = blas->stream;
    const size_t n = product->c.down;
    const size_t largest = blas->panel ? blas->panel : largest_panel(n);
    const double affordable =
        blas->panel ? INFINITY : 1 + sqrt(call_operations / (2.0 * (double)n));
    const size_t panel = kg_padded((size_t)fmin((double)largest, affordable));
    cl_mem scratch = ek_reserve(stream, &blas->scratch, scratch_bytes(n, largest, product->c.type));
    if (!ek_stream_is_live(stream))
        return;

    /* Some versions read c even when beta is 0, and a stale NaN there would survive. */
    const cl_uint zero = 0;
    cl_int code = clEnqueueFillBuffer(stream->queue, product->c.memory, &zero, sizeof zero, 0,
                                      n * n * kg_bytes(product->c.type), 0, NULL, NULL);
    for (size_t row = 0; row < n; row += panel) {
        if (row > 0)
            ek_stream_pace(stream, (double)row / (double)n);
        ek_lock_acquire(&clblast_lock);
        for (size_t col = 0; col <= row && code == CL_SUCCESS && ek_stream_is_live(stream);
             col += panel)
            code = multiply_panel(stream, product, n, row, col, panel, scratch);
        ek_lock_release(&clblast_lock);
    }
    ek_stream_check(stream, code, "multiply with CLBlast");
}
