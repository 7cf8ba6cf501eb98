/* Small sizes each have their own kernels, and large ones share theirs over wide bands. So a range
 * is sampled in steps of an eighth, and where a step meets a new kernel, it is halved until
 * neighbours agree. */
#include "src/jobs/sweep.h"

#include "kernelgen/lapack/jacobi/jacobi.h"
#include "src/jobs/rehearse.h"

#include <stdlib.h>
#include <string.h>

typedef struct sweep {
    ek_survey *survey;
    ek_job job;
    size_t batch;
} sweep;

typedef struct sample {
    size_t size;
    ek_kernel_set kernels;
} sample;

/* Returns whether `all` grew. */
static bool unite(ek_kernel_set *all, const ek_kernel_set *more)
{
    uint64_t added = 0;
    for (size_t i = 0; i < sizeof all->bits / sizeof *all->bits; i++) {
        added |= more->bits[i] & ~all->bits[i];
        all->bits[i] |= more->bits[i];
    }
    return added;
}

/* A plan's method depends on its batch, and a job stands for every batch up to its own. */
static ekiln_status sweep_batches(sweep *s, ek_kernel_set *found)
{
    s->survey->launched = (ek_kernel_set){0};
    size_t batch = s->batch;
    do {
        ek_job_set_batch(&s->job, batch);
        EK_TRY(ek_rehearse(s->survey, &s->job));
        batch /= 2;
    } while (batch > 0);
    unite(found, &s->survey->launched);
    return EKILN_OK;
}

typedef ekiln_status inner_sweep(sweep *s, ek_kernel_set *found);

typedef struct axis {
    size_t index;
    inner_sweep *inner; /* over what is left to vary */
} axis;

static ekiln_status take_sample(sweep *s, const axis *along, size_t size, sample *taken)
{
    *taken = (sample){size};
    ek_job_set_size(&s->job, along->index, size);
    return along->inner(s, &taken->kernels);
}

static bool agree(const sample *a, const sample *b)
{
    return memcmp(&a->kernels, &b->kernels, sizeof a->kernels) == 0;
}

/* Works down from `high`, one band at a time. The size just below is tried first, because a band
 * may be a single size. */
static ekiln_status refine(sweep *s, const axis *along, const sample *low, sample high,
                           ek_kernel_set *found)
{
    while (!agree(low, &high)) {
        sample below = *low, next;
        for (size_t size = high.size - 1; size > below.size;
             size = below.size + (high.size - below.size) / 2) {
            EK_TRY(take_sample(s, along, size, &next));
            unite(found, &next.kernels);
            *(agree(&next, &high) ? &high : &below) = next;
        }
        high = below;
    }
    return EKILN_OK;
}

/* A device may have room for Jacobi's team at one number of columns and not at the one before. */
static size_t step_below(const sweep *s, size_t size)
{
    const size_t step = size / 8 | 1;
    if (s->job.operation == EK_JOB_SYMM || size - step >= KG_MOST_TEAM_COLUMNS)
        return step;
    return size > KG_MOST_TEAM_COLUMNS ? size - KG_MOST_TEAM_COLUMNS : 1;
}

/* From the top, so that a size past a limit is refused at once. */
static ekiln_status sweep_range(sweep *s, const axis *along, size_t low, size_t high,
                                ek_kernel_set *found)
{
    ek_kernel_set met = {0};
    sample upper, lower;
    EK_TRY(take_sample(s, along, high, &upper));
    for (unite(&met, &upper.kernels); upper.size > low; upper = lower) {
        const size_t step = step_below(s, upper.size);
        EK_TRY(take_sample(s, along, upper.size - low > step ? upper.size - step : low, &lower));
        if (unite(&met, &lower.kernels))
            EK_TRY(refine(s, along, &lower, upper, &met));
    }
    unite(found, &met);
    return EKILN_OK;
}

/* 0 if there is none. */
static size_t next_length(const ekiln_hadamard_options *options, size_t least)
{
    size_t length = options->table_order;
    while (length && length < least)
        length *= 2;
    return length ? length : ekiln_hadamard_next_length(least);
}

/* Each length has its own kernels, for any batch. A range stands for the supported ones in it. */
static ekiln_status sweep_lengths(sweep *s, size_t low, size_t high)
{
    ekiln_hadamard_options *options = &s->job.options.hadamard;
    size_t length = next_length(options, low ? low : 1);
    if (length == 0 || length > high) {
        /* The plan says why. */
        options->length = high;
        return ek_rehearse(s->survey, &s->job);
    }
    for (; length && length <= high; length = next_length(options, length + 1)) {
        options->length = length;
        EK_TRY(ek_rehearse(s->survey, &s->job));
    }
    return EKILN_OK;
}

static ekiln_status sweep_axis(sweep *s, const axis *along, ek_kernel_set *found)
{
    size_t low, high;
    for (const char *list = s->job.sizes[along->index]; ek_next_range(&list, &low, &high);)
        EK_TRY(s->job.operation == EK_JOB_HADAMARD ? sweep_lengths(s, low, high)
                                                   : sweep_range(s, along, low, high, found));
    return EKILN_OK;
}

static ekiln_status sweep_columns(sweep *s, ek_kernel_set *found)
{
    return sweep_axis(s, &(axis){1, sweep_batches}, found);
}

ekiln_status ek_sweep(ek_survey *survey, const ek_listed_job *job)
{
    sweep s = {survey};
    char *words = strdup(job->text);
    ekiln_status status = words ? ek_job_parse(words, &s.job) : EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK) {
        s.batch = ek_job_batch(&s.job);
        status = sweep_axis(&s, &(axis){0, s.job.sizes[1] ? sweep_columns : sweep_batches},
                            &(ek_kernel_set){0});
    }
    free(words);
    return status == EKILN_OK ? status : EK_FAIL(status, "%s: %s", job->origin, ekiln_last_error());
}

ekiln_status ek_sweep_tuned(ek_survey *survey, const ek_listed_job *job, const ek_tuning *tunings,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        survey->context.tuning = tunings[i];
        EK_TRY(ek_sweep(survey, job));
    }
    return EKILN_OK;
}
