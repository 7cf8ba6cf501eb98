/* Deciding by the clock whether any candidate should replace a default. */
#ifndef EK_JOBS_TUNE_CONTEST_H
#define EK_JOBS_TUNE_CONTEST_H

#include "src/runtime/stream.h"

#include <eigenkiln/tune.h>

enum {
    EK_MOST_CANDIDATES = 10,
    EK_MOST_SAMPLES = 8
};

typedef struct ek_tuner {
    ekiln_tune_options options;
    ekiln_context *context; /* a fork, whose tuning is ours to alter */
    ek_tuning found;
    double (*now_ms)(void);
    double done; /* the progress so far */
    size_t contests_held;
} ek_tuner;

typedef struct ek_contest {
    char name[EK_TUNING_WORDS];
    ek_stream *stream;
    size_t candidates; /* of which the first is the default */
    size_t samples;    /* the shapes that each is timed on */
    char labels[EK_MOST_CANDIDATES][EK_TUNING_WORDS];
    void *subject;
    ekiln_status (*check)(void *subject, size_t candidate);
    void (*enqueue)(void *subject, size_t candidate, size_t sample);

    size_t winner;
    double ms[EK_MOST_CANDIDATES][EK_MOST_SAMPLES]; /* the best, or infinity if there is none */
} ek_contest;

/* Whether the options ask for a contest of this name. */
bool ek_wants_contest(const ek_tuner *tuner, const char *name);

/* Finds the winner and reports. A candidate that fails only loses. */
ekiln_status ek_hold_contest(ek_tuner *tuner, ek_contest *contest);

#endif
