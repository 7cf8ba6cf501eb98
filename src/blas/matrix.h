/* Matrices on the device, in terms that leave no layout to ask about. */
#ifndef EK_BLAS_MATRIX_H
#define EK_BLAS_MATRIX_H

#include "src/runtime/kernel.h"

/* Entry (i, j) of matrix k is element offset + i * down + j * across + k * stride. One of `down`
 * and `across` is 1. */
typedef struct ek_matrix {
    cl_mem memory;
    size_t offset, down, across, stride;
} ek_matrix;

/* For a kernel's `global T *m, ulong offset, ulong down, ulong across, ulong stride`. */
#define EK_MATRIX_ARGS(m)                                                                          \
    ek_mem((m).memory), ek_ulong((m).offset), ek_ulong((m).down), ek_ulong((m).across),            \
        ek_ulong((m).stride)

static inline ek_matrix ek_matrix_of(const ekiln_view *view, ekiln_layout layout)
{
    const bool by_rows = layout == EKILN_ROW_MAJOR;
    return (ek_matrix){view->buffer, view->offset, by_rows ? view->leading : 1,
                       by_rows ? 1 : view->leading, view->stride};
}

static inline ek_matrix ek_transposed(ek_matrix m)
{
    return (ek_matrix){m.memory, m.offset, m.across, m.down, m.stride};
}

/* The part of each matrix that starts at this entry. */
static inline ek_matrix ek_corner(ek_matrix m, size_t row, size_t column)
{
    m.offset += row * m.down + column * m.across;
    return m;
}

/* The batch from this matrix on. */
static inline ek_matrix ek_member(ek_matrix m, size_t index)
{
    m.offset += index * m.stride;
    return m;
}

#endif
