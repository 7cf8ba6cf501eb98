/* What one matrix's last projection leaves for its next, when a plan has a warm start. */
#ifndef EK_OPS_PSD_WARM_H
#define EK_OPS_PSD_WARM_H

#include "src/blas/vectors.h"
#include "src/ops/psd/backoff.h"
#include "src/spectral/design.h"
#include "src/spectral/lobpcg.h"

/* The block of track.h. */
typedef struct ek_tracked {
    ek_buffer buffer;
    ek_retry retry;
    kg_type type;
    int side;
    size_t vectors, count; /* that are in the buffer, and that the next run should have */
    double low;            /* where its part of the spectrum ended, beside the top */
    double start_error;    /* that a run has lately begun with, beside the norm */
} ek_tracked;

typedef struct ek_warm {
    unsigned depth; /* 0 if there was no last filter */
    ekiln_precision precision;
    bool correction_failed;
    double error;           /* measured or predicted, as a part of the filtered matrix's norm */
    double hidden[EK_BINS]; /* what its checks found that the sketch had missed */
    ek_matrix vectors;      /* those that were deflated */
    ek_buffer buffer;
    ek_backoff backoff;
    ek_retry definite;
    bool has_counted;
    size_t negatives; /* about how many eigenvalues were */
    ek_tracked tracked;
} ek_warm;

/* Keeps only the buffers. */
void ek_warm_forget(ek_warm *warm);

/* Does nothing to NULL. */
void ek_warm_count(ek_warm *warm, size_t negatives);

/* Asks for the last filter's precision and depth, or for less if it did much better than is now
 * needed. Returns false for a run that is to start cold. */
bool ek_warm_resume(ek_warm *warm, ek_density *density, ek_demand *demand);

void ek_warm_keep(ek_warm *warm, ekiln_precision precision, unsigned depth, double error,
                  const ek_density *density);
ek_matrix ek_warm_reserve(ek_stream *stream, ek_warm *warm, size_t order);
void ek_warm_keep_vectors(ek_stream *stream, ek_warm *warm, ek_matrix vectors);

#endif
