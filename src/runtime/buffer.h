/* Workspace: device buffers that grow on demand, within the stream's memory limit. */
#ifndef EK_RUNTIME_BUFFER_H
#define EK_RUNTIME_BUFFER_H

#include "src/base/type.h"
#include "src/runtime/stream.h"

/* Starts zeroed. Once reserved it must not move, and must outlive its stream, which frees it. */
typedef struct ek_buffer {
    cl_mem memory;
    size_t bytes;
    struct ek_buffer *next;
    bool listed;
} ek_buffer;

/* Makes the buffer hold at least `bytes`. Growing loses its contents. */
cl_mem ek_reserve(ek_stream *stream, ek_buffer *buffer, size_t bytes);

/* The same with these contents. It waits for the device only if the buffer does not grow. */
void ek_reserve_filled(ek_stream *stream, ek_buffer *buffer, size_t bytes, const void *from);

/* False, with the stream's status unchanged, if there is no room. */
bool ek_try_to_reserve(ek_stream *stream, ek_buffer *buffer, size_t bytes);

/* These wait until the host's memory is free to use. A read that does not happen gives zeros. */
ekiln_status ek_read(ek_stream *stream, cl_mem from, size_t bytes, void *to);
ekiln_status ek_read_at(ek_stream *stream, cl_mem from, size_t offset, size_t bytes, void *to);
void ek_write(ek_stream *stream, cl_mem to, size_t bytes, const void *from);

/* The same for numbers that have this type on the device, and always doubles on the host. */
ekiln_status ek_read_reals(ek_stream *stream, cl_mem from, kg_type type, size_t count, double *to);
ekiln_status ek_read_reals_at(ek_stream *stream, cl_mem from, kg_type type, size_t first,
                              size_t count, double *to);
void ek_write_reals(ek_stream *stream, cl_mem to, kg_type type, size_t count, const double *from);

void ek_buffers_free(ek_stream *stream);

#endif
