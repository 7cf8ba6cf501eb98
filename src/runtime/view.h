/* Square matrices in the caller's buffers. */
#ifndef EK_VIEW_H
#define EK_VIEW_H

#include "src/runtime/stream.h"

typedef struct ek_shape {
    size_t order;
    size_t batch;
    size_t element_bytes;
} ek_shape;

ekiln_status ek_check_leading(size_t leading, size_t order, const char *name);

/* Reads the caller's view into `view`, with EKILN_DENSE resolved, and refuses it if the matrices
 * do not lie inside a buffer of this context that allows the access. */
ekiln_status ek_view_read(const ekiln_context *context, const ekiln_view *theirs, const char *name,
                          const ek_shape *shape, bool written, ekiln_view *view);

/* Refuses two views that share an element, unless they are the same view. */
ekiln_status ek_views_check_apart(const ekiln_view *input, const ekiln_view *output,
                                  const ek_shape *shape);

void ek_view_copy(ek_stream *stream, const ekiln_view *from, const ekiln_view *to,
                  const ek_shape *shape);

/* Copy one matrix between a view and a host array, and wait. */
void ek_view_download(ek_stream *stream, const ekiln_view *view, const ek_shape *shape, void *host,
                      size_t host_leading);
void ek_view_upload(ek_stream *stream, const ekiln_view *view, const ek_shape *shape,
                    const void *host, size_t host_leading);

#endif
