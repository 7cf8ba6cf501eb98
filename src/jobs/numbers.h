/* Made-up data in any type, and the middle of a set of timings. */
#ifndef EK_JOBS_NUMBERS_H
#define EK_JOBS_NUMBERS_H

#include "src/runtime/buffer.h"

/* From -1 to 1, evenly, and the same for an index every time. */
double ek_noise(uint64_t index);

double ek_epsilon_of(ekiln_dtype dtype);

/* Doubles on the host, and numbers of this type in a buffer that grows to hold them. */
void ek_send_numbers(ek_stream *stream, ek_buffer *to, ekiln_dtype dtype, size_t count,
                     const double *from);
void ek_fetch_numbers(ek_stream *stream, const ek_buffer *from, ekiln_dtype dtype, size_t count,
                      double *to);

/* For timing, because zeros can run faster than real data. */
void ek_send_noise(ek_stream *stream, ek_buffer *to, ekiln_dtype dtype, size_t count);

/* It sorts them. */
double ek_median(double *values, size_t count);

#endif
