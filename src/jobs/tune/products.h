/* Contests among the kernels of products. The winner is stored under the contest's name. */
#ifndef EK_JOBS_TUNE_PRODUCTS_H
#define EK_JOBS_TUNE_PRODUCTS_H

#include "src/blas/gemm.h"
#include "src/jobs/tune/contest.h"

/* Starts zeroed but for the tuner and the stream. */
typedef struct ek_arena {
    ek_tuner *tuner;
    ek_stream stream;
    ek_buffer matrices[3];
    ek_contest contest;
    ek_product samples[EK_MOST_SAMPLES];
    ek_blas blas[EK_MOST_SAMPLES];
    ek_choice choices[EK_MOST_CANDIDATES];
    bool by_kernel;
} ek_arena;

/* On the first `count` samples, whose memory it provides. The candidates are the variants of the
 * kernels that serve them, or with `by_kernel`, the kernels in their tuned variants. The contest
 * has no candidates if the options leave it out. */
ekiln_status ek_tune_products(ek_arena *arena, const char *name, size_t count, bool by_kernel);

#endif
