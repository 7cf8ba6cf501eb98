/* Small sizes each have their own kernels, and large ones share theirs over wide bands. So a range
 * is sampled in steps of an eighth, and where a step meets a new kernel, it is halved until
 * neighbours agree. */
#include "src/jobs/sweep.h"

#include "src/ops/table.h"

#include <stdlib.h>
#include <string.h>

typedef struct sweep {
    ek_trace *trace;
    const ek_operation *operation;
    ek_spec spec;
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

static ekiln_status prepare(const sweep *s)
{
    void *plan = NULL;
    EK_TRY(s->operation->create(&s->trace->context, &s->spec, &plan));
    const ekiln_status status = s->operation->prepare(plan);
    s->operation->destroy(plan);
    return status;
}

/* A plan's method depends on its batch, and a job stands for every batch up to its own. */
static ekiln_status sweep_batches(sweep *s, ek_kernel_set *found)
{
    s->trace->launched = (ek_kernel_set){0};
    size_t batch = s->batch;
    do {
        ek_spec_set(&s->spec, EK_FIELD_BATCH, batch);
        EK_TRY(prepare(s));
        batch /= 2;
    } while (batch > 0);
    unite(found, &s->trace->launched);
    return EKILN_OK;
}

typedef ekiln_status inner_sweep(sweep *s, size_t index, ek_kernel_set *found);

typedef struct axis {
    size_t index;
    inner_sweep *inner; /* over what is left to vary */
} axis;

static ekiln_status take_sample(sweep *s, const axis *along, size_t size, sample *taken)
{
    *taken = (sample){size};
    ek_spec_set(&s->spec, EK_FIELD_AXES + along->index, size);
    return along->inner(s, along->index + 1, &taken->kernels);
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

static size_t step_below(const sweep *s, size_t size)
{
    const size_t step = size / 8 | 1, small = s->operation->small_sizes;
    return size - step >= small ? step : size > small ? size - small : 1;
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

/* A range stands for the sizes in it that exist. Without any, the plan says why. */
static ekiln_status sweep_each_size(sweep *s, size_t low, size_t high)
{
    size_t size = s->operation->next_size(&s->spec, low ? low : 1);
    for (size = size && size <= high ? size : high; size <= high;) {
        ek_spec_set(&s->spec, EK_FIELD_AXES, size);
        EK_TRY(prepare(s));
        if (!(size = s->operation->next_size(&s->spec, size + 1)))
            break;
    }
    return EKILN_OK;
}

/* Over the axes from this one on. */
static ekiln_status sweep_axes(sweep *s, size_t index, ek_kernel_set *found)
{
    if (index == s->spec.form->axes)
        return sweep_batches(s, found);
    size_t low, high;
    for (const char *list = s->spec.sizes[index]; ek_next_range(&list, &low, &high);)
        EK_TRY(s->operation->next_size
                   ? sweep_each_size(s, low, high)
                   : sweep_range(s, &(axis){index, sweep_axes}, low, high, found));
    return EKILN_OK;
}

ekiln_status ek_sweep(ek_trace *trace, const ek_listed_job *job)
{
    sweep s = {trace};
    char *words = strdup(job->text);
    ekiln_status status =
        words ? ek_parse_job(words, &s.operation, &s.spec) : EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK) {
        s.batch = ek_spec_get(&s.spec, EK_FIELD_BATCH);
        status = sweep_axes(&s, 0, &(ek_kernel_set){0});
    }
    free(words);
    return status == EKILN_OK ? status : EK_FAIL(status, "%s: %s", job->origin, ekiln_last_error());
}

ekiln_status ek_sweep_tuned(ek_trace *trace, const ek_listed_job *job, const ek_tuning *tunings,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        trace->context.tuning = tunings[i];
        EK_TRY(ek_sweep(trace, job));
    }
    return EKILN_OK;
}
