/* Copying matrices between the host and the device. Large ones go in tiles through pinned memory,
 * on several threads, so that one tile's copying overlaps another's way over the bus. */
#ifndef EK_RUNTIME_TRANSFER_H
#define EK_RUNTIME_TRANSFER_H

#include "src/runtime/view.h"

/* The entries of each line that mean something. Line i meets the diagonal at entry i. */
typedef enum ek_part {
    EK_WHOLE_LINES,
    EK_TO_DIAGONAL,
    EK_FROM_DIAGONAL
} ek_part;

/* On both sides, each matrix starts where the last one's lines end. */
typedef struct ek_transfer {
    const ekiln_view *view;
    ek_shape shape;
    void *host;
    size_t host_leading;
    ek_part part;
} ek_transfer;

/* Both wait. With a triangle as the part, an upload may leave out the other, and a download takes
 * the matrices to be symmetric, and writes both. */
void ek_upload(ek_stream *stream, const ek_transfer *all);
void ek_download(ek_stream *stream, const ek_transfer *all);

#endif
