/* Heats find the most promising candidate, and a final of fresh timings sets it against the
 * default, because the best of many noisy timings flatters. Candidates take turns throughout, so
 * that a drifting clock rate favours none. */
#include "src/jobs/tune/contest.h"

#include "src/base/numbers.h"
#include "src/jobs/selection.h"

#include <math.h>
#include <stdio.h>

enum {
    HEATS = 3,
    FINAL_ROUNDS = 9,
    MOST_RUNS = 200
};

/* As parts of the default's time: the most that a winner may take on average and at any sample, and
 * what puts a candidate out after one heat. */
static const double CLEAR_WIN = 0.9, NO_SLOWER = 1.01, HOPELESS = 1.5;

/* A timing repeats its product for about this long, so that waiting is a small part of it. */
static const double TIMING_MS = 1;

typedef struct judge {
    ek_tuner *tuner;
    ek_contest *contest;
    size_t runs[EK_MOST_SAMPLES];
    bool entered[EK_MOST_CANDIDATES];
    ekiln_status statuses[EK_MOST_CANDIDATES];
    char causes[EK_MOST_CANDIDATES][256];
    double ratios[EK_MOST_CANDIDATES][EK_MOST_SAMPLES]; /* to the default's times */
} judge;

bool ek_wants_contest(const ek_tuner *tuner, const char *name)
{
    return ek_is_selected(name, tuner->options.only, tuner->options.skip);
}

static double geometric_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log(values[i]);
    return exp(sum / (double)count);
}

static bool wins_clearly(const double *ratios, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(ratios[i] <= NO_SLOWER))
            return false;
    return geometric_mean(ratios, count) <= CLEAR_WIN;
}

static void note_outcome(judge *j, size_t candidate, ekiln_status status)
{
    j->contest->stream->status = EKILN_OK;
    if (status == EKILN_OK)
        return;
    j->statuses[candidate] = status;
    snprintf(j->causes[candidate], sizeof *j->causes, "%s", ekiln_last_error());
    for (size_t sample = 0; sample < j->contest->samples; sample++)
        j->contest->ms[candidate][sample] = INFINITY;
}

static bool is_running(const judge *j, size_t candidate)
{
    return j->entered[candidate] && j->statuses[candidate] == EKILN_OK;
}

/* Of one product, or infinity if the candidate is out. */
static double time_once(judge *j, size_t candidate, size_t sample, size_t runs)
{
    ek_contest *c = j->contest;
    if (!is_running(j, candidate))
        return INFINITY;
    const double start = j->tuner->now_ms();
    for (size_t run = 0; run < runs; run++)
        c->enqueue(c->subject, candidate, sample);
    note_outcome(j, candidate, ek_stream_wait(c->stream));
    return is_running(j, candidate) ? (j->tuner->now_ms() - start) / (double)runs : INFINITY;
}

static ekiln_status carry_on(const judge *j)
{
    for (size_t i = 0; i < j->contest->candidates; i++)
        if (j->statuses[i] == EKILN_DEVICE_LOST)
            return EK_FAIL(EKILN_DEVICE_LOST, "%s", j->causes[i]);
    const ekiln_tune_options *options = &j->tuner->options;
    return ek_tell_progress(options->progress, options->progress_user, j->contest->name,
                            j->tuner->done);
}

/* Checks each candidate, and runs it once, which compiles whatever else it needs. */
static ekiln_status admit(judge *j)
{
    ek_contest *c = j->contest;
    for (size_t i = 0; i < c->candidates; i++) {
        EK_TRY(carry_on(j));
        j->entered[i] = i == 0 || ek_is_selected(c->labels[i], NULL, j->tuner->options.skip);
        if (j->entered[i])
            note_outcome(j, i, c->check(c->subject, i));
        for (size_t sample = 0; sample < c->samples; sample++) {
            time_once(j, i, sample, 1);
            c->ms[i][sample] = INFINITY;
        }
    }
    for (size_t sample = 0; sample < c->samples; sample++)
        j->runs[sample] = 1 + (size_t)fmin(MOST_RUNS, TIMING_MS / time_once(j, 0, sample, 1));
    return EKILN_OK;
}

static ekiln_status run_heats(judge *j)
{
    ek_contest *c = j->contest;
    for (size_t heat = 0; heat < HEATS; heat++) {
        EK_TRY(carry_on(j));
        bool hopeful[EK_MOST_CANDIDATES] = {0};
        for (size_t i = 0; i < c->candidates; i++)
            hopeful[i] = heat == 0 || geometric_mean(j->ratios[i], c->samples) < HOPELESS;
        for (size_t sample = 0; sample < c->samples; sample++)
            for (size_t i = 0; i < c->candidates; i++) {
                const double ms = hopeful[i] ? time_once(j, i, sample, j->runs[sample]) : INFINITY;
                c->ms[i][sample] = fmin(c->ms[i][sample], ms);
                j->ratios[i][sample] = c->ms[i][sample] / c->ms[0][sample];
            }
    }
    return EKILN_OK;
}

static bool wins_final(judge *j, size_t challenger)
{
    for (size_t sample = 0; sample < j->contest->samples; sample++) {
        double ratios[FINAL_ROUNDS];
        for (size_t round = 0; round < FINAL_ROUNDS; round++) {
            double ms[2];
            for (size_t turn = round; turn < round + 2; turn++)
                ms[turn % 2] = time_once(j, turn % 2 * challenger, sample, j->runs[sample]);
            if (isinf(ms[0] + ms[1]))
                return false;
            ratios[round] = ms[1] / ms[0];
        }
        j->ratios[challenger][sample] = ek_median(ratios, FINAL_ROUNDS);
    }
    return wins_clearly(j->ratios[challenger], j->contest->samples);
}

/* 0 if none has beaten the default in the heats. */
static size_t best_challenger(const judge *j)
{
    const size_t samples = j->contest->samples;
    size_t best = 0;
    for (size_t i = 1; i < j->contest->candidates && is_running(j, 0); i++)
        if (is_running(j, i) && wins_clearly(j->ratios[i], samples) &&
            geometric_mean(j->ratios[i], samples) < geometric_mean(j->ratios[best], samples))
            best = i;
    return best;
}

static void report(const judge *j, size_t candidate)
{
    const ek_contest *c = j->contest;
    const ekiln_tune_options *options = &j->tuner->options;
    const bool ran = is_running(j, candidate);
    const ekiln_tune_row row = {
        .size = sizeof row,
        .contest = c->name,
        .candidate = c->labels[candidate],
        .is_default = candidate == 0,
        .chosen = candidate == c->winner,
        .status = j->statuses[candidate],
        .cause = j->causes[candidate],
        .time_ms = ran ? geometric_mean(c->ms[candidate], c->samples) : NAN,
        .speedup =
            ran && is_running(j, 0) ? 1 / geometric_mean(j->ratios[candidate], c->samples) : NAN,
    };
    if (options->report && j->entered[candidate])
        options->report(options->report_user, &row);
}

ekiln_status ek_hold_contest(ek_tuner *tuner, ek_contest *contest)
{
    judge j = {tuner, contest};
    EK_TRY(contest->stream->status);
    EK_TRY(admit(&j));
    EK_TRY(run_heats(&j));
    const size_t challenger = best_challenger(&j);
    contest->winner = challenger && wins_final(&j, challenger) ? challenger : 0;
    EK_TRY(carry_on(&j));
    for (size_t i = 0; i < contest->candidates; i++)
        report(&j, i);
    tuner->contests_held++;
    return EKILN_OK;
}
