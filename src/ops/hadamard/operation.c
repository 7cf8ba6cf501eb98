/* The Hadamard transform's entry in the table of operations. Its self-test compares every entry
 * with the host's. */
#include "src/ops/operation.h"

#include "src/ops/hadamard/create.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ekiln_status call_hadamard(void *plan, const ekiln_launch *launch, const ekiln_view *views)
{
    return ekiln_hadamard_run(plan, launch, &views[0], &views[1], EKILN_DEFAULT_SCALE);
}

/* Overwrites the input with its product by Sylvester's matrix, on the way. */
static void judge_hadamard(ek_trial *trial, const int8_t *factor, size_t order)
{
    double *x = trial->arrays[0].numbers;
    const size_t count = trial->arrays[0].count, length = trial->size, rest = length / order;
    for (size_t apart = 1; apart < rest; apart *= 2)
        for (size_t i = 0; i < count; i++)
            if (i & apart) {
                const double low = x[i - apart];
                x[i - apart] = low + x[i];
                x[i] = low - x[i];
            }
    double worst = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        const double *column = x + i / length * length + i % rest;
        const int8_t *signs = factor + i % length / rest * order;
        double sum = 0;
        for (size_t k = 0; k < order; k++)
            sum += signs[k] * column[k * rest];
        sum /= sqrt((double)length);
        worst = ek_worse(worst, fabs(trial->arrays[1].numbers[i] - sum));
        largest = fmax(largest, fabs(sum));
    }
    ek_trial_judge_sums(trial, worst, largest, (double)order + log2((double)rest));
}

static ekiln_status run_hadamard(ek_trial *trial, ekiln_hadamard *plan)
{
    const size_t count = trial->row->batch * trial->size;
    EK_TRY(ek_trial_allocate(trial, 2, (size_t[]){count, count}));
    for (size_t i = 0; i < count; i++)
        trial->arrays[0].numbers[i] = ek_noise(i);
    EK_TRY(ek_trial_run(trial, 2, call_hadamard, plan));
    size_t order = 0;
    EK_TRY(ekiln_hadamard_factor(trial->size, &order, NULL));
    int8_t *factor = malloc(order * order);
    const ekiln_status status =
        factor ? ekiln_hadamard_factor(trial->size, &order, factor) : EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK)
        judge_hadamard(trial, factor, order);
    free(factor);
    return status;
}

static ekiln_status try_hadamard(ek_trial *trial)
{
    ekiln_hadamard_options options = EKILN_HADAMARD_OPTIONS_INIT;
    options.length = trial->size;
    options.batch = trial->row->batch;
    options.dtype = trial->dtype;
    options.engine = (ekiln_engine)trial->row->choice;
    snprintf(trial->shape, sizeof trial->shape, "%zu x %zu", options.batch, options.length);
    ekiln_hadamard *plan = NULL;
    EK_TRY(ek_trial_planned(trial, ekiln_hadamard_create(trial->stream.context, &options, &plan)));
    const ekiln_status status = run_hadamard(trial, plan);
    ekiln_hadamard_destroy(plan);
    return status;
}

static const ek_case CASES[] = {
    {"butterflies", try_hadamard, {4096, 4096}, 256, EKILN_ENGINE_AUTO},
    {"matrix-units", try_hadamard, {11008, 11008}, 16, EKILN_ENGINE_MATRIX_UNITS},
    {"tiled", try_hadamard, {11008, 11008}, 16, EKILN_ENGINE_TILED},
    {0},
};

/* Of the caller's factor, or 0 if the job has none. */
static size_t table_order(const ek_spec *spec)
{
    return spec->text ? (size_t)sqrt((double)strlen(spec->text)) : 0;
}

static ekiln_status create(ekiln_context *context, const ek_spec *spec, void **plan)
{
    ekiln_hadamard_options options;
    ek_spec_options(spec, &options);
    const size_t order = options.table_order = table_order(spec);
    int8_t *table = malloc(order * order + 1);
    if (!table)
        return EK_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < order * order; i++)
        table[i] = spec->text[i] == '+' ? 1 : -1;
    options.table = order ? table : NULL;
    ekiln_hadamard *made = NULL;
    const ekiln_status status = ekiln_hadamard_create(context, &options, &made);
    free(table);
    *plan = made;
    return status;
}

static ekiln_status prepare(void *plan)
{
    return ekiln_hadamard_prepare(plan);
}

static void destroy(void *plan)
{
    ekiln_hadamard_destroy(plan);
}

static size_t next_length(const ek_spec *spec, size_t least)
{
    size_t length = table_order(spec);
    while (length && length < least)
        length *= 2;
    return length ? length : ekiln_hadamard_next_length(least);
}

const ek_operation EK_HADAMARD = {&EK_HADAMARD_FORM, create, prepare,
                                  destroy,           CASES,  .next_size = next_length};
