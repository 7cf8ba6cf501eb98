#include "src/runtime/view.h"

#include "src/runtime/sized.h"

/* a * b + c, or SIZE_MAX if that overflows. */
static size_t saturated(size_t a, size_t b, size_t c)
{
    return b && a > (SIZE_MAX - c) / b ? SIZE_MAX : a * b + c;
}

static size_t matrix_span(const ekiln_view *view, const ek_shape *shape)
{
    return saturated(shape->order - 1, view->leading, shape->order);
}

static size_t batch_span(const ekiln_view *view, const ek_shape *shape)
{
    return saturated(shape->batch - 1, view->stride, matrix_span(view, shape));
}

static ekiln_status check_buffer(const ekiln_context *context, const ekiln_view *view,
                                 const char *name, const ek_shape *shape, bool written)
{
    cl_context owner = NULL;
    cl_mem_flags flags = 0;
    size_t bytes = 0;
    if (!view->buffer)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "the buffer of `%s` is NULL", name);
    clGetMemObjectInfo(view->buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL);
    clGetMemObjectInfo(view->buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    clGetMemObjectInfo(view->buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    if (owner != context->opencl)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "the buffer of `%s` is not in the plan's context",
                       name);
    if (flags & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY))
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "the buffer of `%s` is %s-only", name,
                       written ? "read" : "write");
    const size_t end = saturated(1, batch_span(view, shape), view->offset);
    if (end > bytes / shape->element_bytes)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "`%s` runs past its buffer: it needs %zu elements, and the buffer holds %zu",
                       name, end, bytes / shape->element_bytes);
    return EKILN_OK;
}

ekiln_status ek_check_leading(size_t leading, size_t order, const char *name)
{
    if (leading < order)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the leading dimension of `%s` is %zu, less than the order %zu", name,
                       leading, order);
    return EKILN_OK;
}

ekiln_status ek_view_read(const ekiln_context *context, const ekiln_view *theirs, const char *name,
                          const ek_shape *shape, bool written, ekiln_view *view)
{
    *view = (ekiln_view)EKILN_VIEW_INIT(NULL);
    if (!theirs)
        return EK_FAIL(EKILN_INVALID_ARGUMENT, "`%s` is NULL", name);
    EK_TRY(ek_sized_read(view, theirs, name));
    if (view->leading == EKILN_DENSE)
        view->leading = shape->order;
    if (view->stride == EKILN_DENSE || shape->batch == 1)
        view->stride = saturated(shape->order, view->leading, 0);
    if (shape->order == 0 || shape->batch == 0)
        return EKILN_OK;
    EK_TRY(ek_check_leading(view->leading, shape->order, name));
    if (written && view->stride < matrix_span(view, shape))
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the stride of `%s` is %zu, less than the %zu elements that a matrix spans",
                       name, view->stride, matrix_span(view, shape));
    return check_buffer(context, view, name, shape, written);
}

/* The same view, in the buffer that a sub-buffer was cut from. */
static ekiln_view in_parent(ekiln_view view, const ek_shape *shape)
{
    cl_mem parent = NULL;
    size_t origin = 0;
    clGetMemObjectInfo(view.buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    clGetMemObjectInfo(view.buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
    view.buffer = parent ? parent : view.buffer;
    view.offset += origin / shape->element_bytes;
    return view;
}

/* Whether two runs of `length` elements, each repeated with this period, never meet. */
static bool interleaved(size_t distance, size_t period, size_t length)
{
    return distance % period >= length && period - distance % period >= length;
}

ekiln_status ek_views_check_apart(const ekiln_view *input, const ekiln_view *output,
                                  const ek_shape *shape)
{
    if (shape->order == 0 || shape->batch == 0)
        return EKILN_OK;
    const ekiln_view in = in_parent(*input, shape);
    const ekiln_view out = in_parent(*output, shape);
    const ekiln_view *first = in.offset < out.offset ? &in : &out;
    const size_t distance = in.offset + out.offset - 2 * first->offset;
    if (in.buffer != out.buffer || distance >= batch_span(first, shape))
        return EKILN_OK;
    if (in.leading == out.leading && in.stride == out.stride &&
        (distance == 0 || interleaved(distance, in.stride, matrix_span(&in, shape)) ||
         (in.stride % in.leading == 0 && interleaved(distance, in.leading, shape->order))))
        return EKILN_OK;
    return EK_FAIL(EKILN_INVALID_ARGUMENT,
                   "the result overlaps the input without being the same view");
}

typedef struct rectangle {
    size_t origin[3], host_origin[3], region[3];
} rectangle;

static rectangle rectangle_of(const ekiln_view *view, const ek_shape *shape)
{
    return (rectangle){.origin = {view->offset * shape->element_bytes},
                       .region = {shape->order * shape->element_bytes, shape->order, 1}};
}

void ek_view_copy(ek_stream *stream, const ekiln_view *from, const ekiln_view *to,
                  const ek_shape *shape)
{
    const rectangle source = rectangle_of(from, shape);
    const rectangle target = rectangle_of(to, shape);
    if (ek_stream_is_live(stream))
        ek_stream_check(stream,
                        clEnqueueCopyBufferRect(
                            stream->queue, from->buffer, to->buffer, source.origin, target.origin,
                            source.region, from->leading * shape->element_bytes, 0,
                            to->leading * shape->element_bytes, 0, 0, NULL, NULL),
                        "copy a matrix");
}

void ek_view_download(ek_stream *stream, const ekiln_view *view, const ek_shape *shape, void *host,
                      size_t host_leading)
{
    const rectangle at = rectangle_of(view, shape);
    if (ek_stream_is_live(stream))
        ek_stream_check(
            stream,
            clEnqueueReadBufferRect(stream->queue, view->buffer, CL_TRUE, at.origin, at.host_origin,
                                    at.region, view->leading * shape->element_bytes, 0,
                                    host_leading * shape->element_bytes, 0, host, 0, NULL, NULL),
            "read a matrix from the device");
}

void ek_view_upload(ek_stream *stream, const ekiln_view *view, const ek_shape *shape,
                    const void *host, size_t host_leading)
{
    const rectangle at = rectangle_of(view, shape);
    if (ek_stream_is_live(stream))
        ek_stream_check(stream,
                        clEnqueueWriteBufferRect(
                            stream->queue, view->buffer, CL_TRUE, at.origin, at.host_origin,
                            at.region, view->leading * shape->element_bytes, 0,
                            host_leading * shape->element_bytes, 0, host, 0, NULL, NULL),
                        "write a matrix to the device");
}
