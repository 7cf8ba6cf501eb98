#include "src/runtime/buffer.h"

#include <stdlib.h>
#include <string.h>

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

static ekiln_status check_room(const ek_stream *stream, uint64_t bytes, uint64_t total)
{
    const ekiln_device_info *device = &stream->context->device.info;
    if (total > stream->memory_limit)
        return EK_FAIL(EKILN_OUT_OF_MEMORY,
                       "the workspace needs at least %llu bytes, and the memory limit is %llu",
                       (unsigned long long)total, (unsigned long long)stream->memory_limit);
    if (bytes > device->largest_buffer_bytes || total > device->memory_bytes)
        return EK_FAIL(EKILN_OUT_OF_MEMORY,
                       "the workspace needs at least %.0f MiB, with %.0f MiB in one buffer, and "
                       "the device's memory is %.0f MiB, with at most %.0f MiB in one buffer",
                       mebibytes(total), mebibytes(bytes), mebibytes(device->memory_bytes),
                       mebibytes(device->largest_buffer_bytes));
    return EKILN_OK;
}

static void release(ek_stream *stream, ek_buffer *buffer)
{
    if (buffer->memory && !ek_stream_traces(stream))
        clReleaseMemObject(buffer->memory);
    stream->memory_bytes -= buffer->bytes;
    buffer->memory = NULL;
    buffer->bytes = 0;
}

static cl_mem reserve(ek_stream *stream, ek_buffer *buffer, size_t bytes, const void *contents)
{
    if (stream->status != EKILN_OK || bytes <= buffer->bytes || stream->only_compiles)
        return buffer->memory;
    stream->status = check_room(stream, bytes, stream->memory_bytes - buffer->bytes + bytes);
    if (stream->status != EKILN_OK)
        return NULL;
    if (!buffer->listed) {
        buffer->listed = true;
        buffer->next = stream->buffers;
        stream->buffers = buffer;
    }
    release(stream, buffer);
    if (ek_stream_traces(stream)) {
        buffer->bytes = bytes;
        stream->memory_bytes += bytes;
        return buffer->memory = (cl_mem)buffer;
    }

    cl_int code = CL_SUCCESS;
    /* Without the second flag PoCL allocates later, where it can only abort. */
    const cl_mem_flags flags = CL_MEM_READ_WRITE |
                               (stream->context->device.info.is_gpu ? 0 : CL_MEM_ALLOC_HOST_PTR) |
                               (contents ? CL_MEM_COPY_HOST_PTR : 0);
    buffer->memory = clCreateBuffer(stream->context->opencl, flags, bytes, (void *)contents, &code);
    if (code == CL_SUCCESS) {
        buffer->bytes = bytes;
        stream->memory_bytes += bytes;
        /* Drivers allocate at first use. This makes a shortage show here, not halfway on. */
        code = clEnqueueMigrateMemObjects(stream->queue, 1, &buffer->memory,
                                          contents ? 0 : CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                          NULL, NULL);
    }
    if (code != CL_SUCCESS)
        release(stream, buffer);
    ek_stream_check(stream, code == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : code,
                    "allocate the workspace");
    return buffer->memory;
}

cl_mem ek_reserve(ek_stream *stream, ek_buffer *buffer, size_t bytes)
{
    return reserve(stream, buffer, bytes, NULL);
}

void ek_reserve_filled(ek_stream *stream, ek_buffer *buffer, size_t bytes, const void *from)
{
    if (bytes > buffer->bytes)
        reserve(stream, buffer, bytes, from);
    else
        ek_write(stream, buffer->memory, bytes, from);
}

bool ek_try_to_reserve(ek_stream *stream, ek_buffer *buffer, size_t bytes)
{
    if (stream->status != EKILN_OK)
        return true;
    ek_reserve(stream, buffer, bytes);
    if (stream->status != EKILN_OUT_OF_MEMORY)
        return true;
    stream->status = EKILN_OK;
    return false;
}

ekiln_status ek_read(ek_stream *stream, cl_mem from, size_t bytes, void *to)
{
    return ek_read_at(stream, from, 0, bytes, to);
}

ekiln_status ek_read_at(ek_stream *stream, cl_mem from, size_t offset, size_t bytes, void *to)
{
    if (ek_stream_is_live(stream))
        ek_stream_check(
            stream,
            clEnqueueReadBuffer(stream->queue, from, CL_TRUE, offset, bytes, to, 0, NULL, NULL),
            "read from the device");
    ek_stream_check_loops(stream);
    if (!ek_stream_is_live(stream))
        memset(to, 0, bytes);
    return stream->status;
}

void ek_write(ek_stream *stream, cl_mem to, size_t bytes, const void *from)
{
    /* A dry run writes too: tables are uploaded once, when their buffer is reserved. */
    if (stream->status == EKILN_OK && !ek_stream_traces(stream) && !stream->only_compiles)
        ek_stream_check(
            stream, clEnqueueWriteBuffer(stream->queue, to, CL_TRUE, 0, bytes, from, 0, NULL, NULL),
            "write to the device");
}

/* Solvers read many of these, so they take no call. */
static float read_float(const void *array, size_t at)
{
    float number;
    memcpy(&number, (const char *)array + at * sizeof number, sizeof number);
    return number;
}

ekiln_status ek_read_reals(ek_stream *stream, cl_mem from, kg_type type, size_t count, double *to)
{
    return ek_read_reals_at(stream, from, type, 0, count, to);
}

ekiln_status ek_read_reals_at(ek_stream *stream, cl_mem from, kg_type type, size_t first,
                              size_t count, double *to)
{
    ek_read_at(stream, from, first * kg_bytes(type), count * kg_bytes(type), to);
    /* Widening from the end never overwrites a number that is still to be read. */
    for (size_t i = type == KG_F64 ? 0 : count; i-- > 0;)
        to[i] = type == KG_F32 ? read_float(to, i) : ek_get_number(to, type, i);
    return stream->status;
}

void ek_write_reals(ek_stream *stream, cl_mem to, kg_type type, size_t count, const double *from)
{
    if (type == KG_F64) {
        ek_write(stream, to, count * sizeof *from, from);
        return;
    }
    float *narrow = malloc(count * kg_bytes(type));
    if (!narrow) {
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "write to the device");
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (type == KG_F32)
            narrow[i] = (float)from[i];
        else
            ek_put_number(narrow, type, i, from[i]);
    ek_write(stream, to, count * kg_bytes(type), narrow);
    free(narrow);
}

void ek_buffers_free(ek_stream *stream)
{
    for (ek_buffer *buffer = stream->buffers; buffer; buffer = buffer->next)
        release(stream, buffer);
    stream->buffers = NULL;
}
