/* One descriptor for every matrix on the device, as BLIS's obj_t is. */
#ifndef EK_BLAS_MATRIX_H
#define EK_BLAS_MATRIX_H

#include "kernelgen/gemm/storage.h"
#include "src/runtime/call.h"

typedef enum ek_structure {
    EK_GENERAL,
    EK_HERMITIAN, /* of a strided one, only the lower triangle is read, or need be written */
    /* For a result: entries on the diagonal's other side may be left as they are, or updated. */
    EK_LOWER_TRIANGLE,
    EK_UPPER_TRIANGLE
} ek_structure;

/* Entry (i, j) of item k is element offset + i * down + j * across + k * stride, unless the storage
 * has tiles. One of `down` and `across` is 1. */
typedef struct ek_matrix {
    cl_mem memory;
    size_t rows, columns;
    size_t down, across;
    size_t batch, stride;
    size_t offset;
    kg_type type;
    kg_storage storage;
    ek_structure structure;
    bool is_conjugate; /* of what is stored, for an operand */
    bool is_compact;   /* a real form, of which half is stored, as storage.h says */
} ek_matrix;

/* For a kernel's `global T *m, ulong offset, ulong down, ulong across, ulong stride`. */
#define EK_MATRIX_ARGS(m)                                                                          \
    ek_mem((m).memory), ek_ulong((m).offset), ek_ulong((m).down), ek_ulong((m).across),            \
        ek_ulong((m).stride)

static inline ek_matrix ek_row_major(cl_mem memory, kg_type type, size_t rows, size_t columns,
                                     size_t leading)
{
    return (ek_matrix){memory, rows, columns, leading, 1, 1, .type = type};
}

static inline ek_matrix ek_column_major(cl_mem memory, kg_type type, size_t rows, size_t columns,
                                        size_t leading)
{
    return (ek_matrix){memory, rows, columns, 1, leading, 1, .type = type};
}

static inline ek_matrix ek_batched(ek_matrix m, size_t batch, size_t stride)
{
    m.batch = batch;
    m.stride = stride;
    return m;
}

static inline ek_matrix ek_matrix_of(const ekiln_view *view, ekiln_layout layout, kg_type type,
                                     size_t rows, size_t columns, size_t batch)
{
    ek_matrix m = (layout == EKILN_ROW_MAJOR ? ek_row_major : ek_column_major)(
        view->buffer, type, rows, columns, view->leading);
    m.offset = view->offset;
    return ek_batched(m, batch, view->stride);
}

/* The distance from one line in memory to the next. */
static inline size_t ek_leading_of(const ek_matrix *m)
{
    return m->down * m->across;
}

static inline ek_matrix ek_structured(ek_matrix m, ek_structure structure)
{
    m.structure = structure;
    return m;
}

static inline ek_matrix ek_conjugated(ek_matrix m)
{
    m.is_conjugate = !m.is_conjugate;
    return m;
}

static inline ek_matrix ek_transposed(ek_matrix m)
{
    if (m.structure == EK_HERMITIAN)
        return ek_conjugated(m);
    ek_matrix t = m;
    t.rows = m.columns;
    t.columns = m.rows;
    t.down = m.across;
    t.across = m.down;
    t.structure = m.structure == EK_GENERAL          ? EK_GENERAL
                  : m.structure == EK_LOWER_TRIANGLE ? EK_UPPER_TRIANGLE
                                                     : EK_LOWER_TRIANGLE;
    return t;
}

static inline ek_matrix ek_adjoint(ek_matrix m)
{
    return ek_transposed(ek_conjugated(m));
}

/* The symmetric or Hermitian matrix that has this triangle of `m`. */
static inline ek_matrix ek_hermitian(ek_matrix m, ekiln_triangle triangle)
{
    return ek_structured(triangle == EKILN_LOWER ? m : ek_adjoint(m), EK_HERMITIAN);
}

/* The part of each item that starts at this entry. It may reach past the descriptor's own shape. */
static inline ek_matrix ek_block(ek_matrix m, size_t row, size_t column, size_t rows,
                                 size_t columns)
{
    m.offset += row * m.down + column * m.across;
    m.rows = rows;
    m.columns = columns;
    return m;
}

/* The same, up to the last row and column. */
static inline ek_matrix ek_corner(ek_matrix m, size_t row, size_t column)
{
    return ek_block(m, row, column, m.rows - row, m.columns - column);
}

/* One item alone. Kernels that count their own items still find the next ones by its stride. */
static inline ek_matrix ek_item(ek_matrix m, size_t index)
{
    m.offset += index * m.stride;
    m.batch = 1;
    return m;
}

static inline ek_matrix ek_some_items(ek_matrix m, size_t first, size_t count)
{
    return ek_batched(ek_item(m, first), count, m.stride);
}

static inline kg_format ek_format(const ek_matrix *m)
{
    return (kg_format){m->type, m->storage, m->is_compact};
}

/* Between the precisions from half to double and their formats. */
static inline kg_format ek_format_for(ekiln_precision precision)
{
    return (kg_format){precision == EKILN_PRECISION_DOUBLE   ? KG_F64
                       : precision == EKILN_PRECISION_SINGLE ? KG_F32
                                                             : KG_F16,
                       precision == EKILN_PRECISION_SPLIT ? KG_SPLIT : KG_PACKED};
}

static inline ekiln_precision ek_precision_of(kg_format format)
{
    return format.storage == KG_SPLIT ? EKILN_PRECISION_SPLIT
           : format.type == KG_F64    ? EKILN_PRECISION_DOUBLE
           : format.type == KG_F32    ? EKILN_PRECISION_SINGLE
                                      : EKILN_PRECISION_HALF;
}

static inline ek_matrix ek_packed_rectangle(cl_mem memory, kg_format format, size_t rows,
                                            size_t columns)
{
    ek_matrix m = ek_row_major(memory, format.type, rows, columns, kg_padded(columns));
    m.storage = format.storage;
    m.is_compact = format.is_compact;
    return m;
}

/* A symmetric matrix with both of its triangles, packed. */
static inline ek_matrix ek_packed_matrix(cl_mem memory, kg_format format, size_t order)
{
    return ek_structured(ek_packed_rectangle(memory, format, order, order), EK_HERMITIAN);
}

/* Sliced products write a compact matrix's even rows in whole blocks. */
static inline size_t ek_packed_bytes(kg_format format, size_t order)
{
    const size_t n = kg_padded(order);
    const size_t rows = !format.is_compact ? n : format.type == KG_F64 ? kg_padded(n / 2) : n / 2;
    return rows * n * kg_entry_bytes(format);
}

/* Of a row-major matrix or a compact real form, whose neighbours in a row are the two parts. */
static inline ek_matrix ek_as_complex(ek_matrix m)
{
    m.type = kg_complex_type(m.type);
    m.rows /= m.is_compact ? 2 : 1;
    m.is_compact = false;
    m.columns /= 2;
    m.down /= 2;
    m.stride /= 2;
    m.offset /= 2;
    return m;
}

/* Real vectors, as those that `other` multiplies. */
static inline ek_matrix ek_in_type_of(ek_matrix vectors, const ek_matrix *other)
{
    return kg_is_complex(other->type) ? ek_as_complex(vectors) : vectors;
}

/* A packed matrix in f32 or f64, as the general one that it also is. A compact one is complex. */
static inline ek_matrix ek_as_strided(ek_matrix m)
{
    m.storage = KG_STRIDED;
    return ek_structured(m.is_compact ? ek_as_complex(m) : m, EK_GENERAL);
}

#endif
