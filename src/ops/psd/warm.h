/* What one matrix's last projection leaves for its next, when a plan has a warm start. */
#ifndef EK_OPS_PSD_WARM_H
#define EK_OPS_PSD_WARM_H

#include "src/blas/vectors.h"
#include "src/ops/psd/choose.h"

typedef struct ek_warm {
    unsigned depth; /* 0 if there was no last filter */
    ekiln_precision precision;
    bool correction_failed;
    double error;           /* measured or predicted, as a part of the filtered matrix's norm */
    double hidden[EK_BINS]; /* what its checks found that the sketch had missed */
    ek_matrix vectors;      /* those that were deflated */
    ek_buffer buffer;
    ek_backoff backoff;
} ek_warm;

/* Asks for the last filter's precision and depth, or for less if it did much better than is now
 * needed. Returns false for a run that is to start cold. */
bool ek_warm_resume(ek_warm *warm, ek_density *density, ek_demand *demand);

void ek_warm_keep(ek_warm *warm, const ek_design *design, double error, const ek_density *density);
ek_matrix ek_warm_reserve(ek_stream *stream, ek_warm *warm, size_t order);
void ek_warm_keep_vectors(ek_stream *stream, ek_warm *warm, ek_matrix vectors);

#endif
