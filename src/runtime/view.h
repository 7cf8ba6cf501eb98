/* Matrices in the caller's buffers. */
#ifndef EK_RUNTIME_VIEW_H
#define EK_RUNTIME_VIEW_H

#include "src/runtime/stream.h"

/* As they lie in memory: a line is a row of a row-major matrix, or a column of a column-major one.
 */
typedef struct ek_shape {
    size_t lines, length;
    size_t batch;
    size_t element_bytes;
} ek_shape;

ek_shape ek_shape_of(size_t rows, size_t columns, ekiln_layout layout, size_t batch,
                     ekiln_dtype dtype);

static inline bool ek_shape_is_empty(const ek_shape *shape)
{
    return shape->lines == 0 || shape->length == 0 || shape->batch == 0;
}

/* a * b + c, or SIZE_MAX if that overflows. */
static inline size_t ek_saturated(size_t a, size_t b, size_t c)
{
    return b && a > (SIZE_MAX - c) / b ? SIZE_MAX : a * b + c;
}

ekiln_status ek_check_leading(size_t leading, size_t length, const char *name);

/* Reads the caller's view into `view`, with EKILN_DENSE resolved, and refuses it if the matrices
 * do not lie inside a buffer of this context that allows the access. */
ekiln_status ek_view_read(const ekiln_context *context, const ekiln_view *theirs, const char *name,
                          const ek_shape *shape, bool written, ekiln_view *view);

typedef struct ek_region {
    const char *name;
    const ekiln_view *view; /* from ek_view_read */
    const ek_shape *shape;
} ek_region;

/* Both refuse two regions that may share an element. The second lets them be the same one. */
ekiln_status ek_views_check_apart(const ek_region *one, const ek_region *other);
ekiln_status ek_views_check_same_or_apart(const ek_region *input, const ek_region *output);

void ek_view_copy(ek_stream *stream, const ekiln_view *from, const ekiln_view *to,
                  const ek_shape *shape);

#endif
