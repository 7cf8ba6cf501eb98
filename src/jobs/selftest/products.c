/* Hadamard transforms and symmetric products, with every entry compared to the host's. */
#include "src/blas/engine.h"
#include "src/jobs/selftest/trial.h"

#include <eigenkiln/hadamard.h>
#include <eigenkiln/symm.h>
#include <stdio.h>
#include <stdlib.h>

/* An entry's error is taken beside the largest entry. Types of 16 bits are summed in f32. */
static void judge(ek_trial *trial, double worst, double largest, double terms)
{
    const ekiln_dtype sums = trial->dtype == EKILN_F64 ? EKILN_F64 : EKILN_F32;
    ek_trial_note(trial, worst / largest);
    trial->limit = ek_epsilon_of(trial->dtype) + terms * ek_epsilon_of(sums);
}

/* In place of fmax, which would lose a NaN. */
static double worse(double worst, double difference)
{
    return fabs(difference) > worst || isnan(difference) ? fabs(difference) : worst;
}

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
        worst = worse(worst, trial->arrays[1].numbers[i] - sum);
        largest = worse(largest, sum);
    }
    judge(trial, worst, largest, (double)order + log2((double)rest));
}

static ekiln_status run_hadamard(ek_trial *trial, ekiln_hadamard *plan)
{
    const size_t count = trial->way->batch * trial->size;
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

ekiln_status ek_try_hadamard(ek_trial *trial)
{
    ekiln_hadamard_options options = EKILN_HADAMARD_OPTIONS_INIT;
    options.length = trial->size;
    options.batch = trial->way->batch;
    options.dtype = trial->dtype;
    options.engine = (ekiln_engine)trial->way->choice;
    snprintf(trial->shape, sizeof trial->shape, "%zu x %zu", options.batch, options.length);
    ekiln_hadamard *plan = NULL;
    EK_TRY(ek_trial_planned(trial, ekiln_hadamard_create(trial->stream.context, &options, &plan)));
    const ekiln_status status = run_hadamard(trial, plan);
    ekiln_hadamard_destroy(plan);
    return status;
}

/* A's rows and B's columns repeat, so that C has few values for the host to find. The periods are
 * primes, which no misplaced tile or lane agrees with. */
enum {
    ROW_PERIOD = 31,
    COLUMN_PERIOD = 29,
    THIN_COLUMNS = 8
};

static ekiln_status call_symm(void *plan, const ekiln_launch *launch, const ekiln_view *views)
{
    return ekiln_symm_run(plan, launch, 1, &views[0], &views[1], 0, &views[2], NULL);
}

/* Entry (i, k), from the first period of the lower triangle. */
static double repeated(const double *a, size_t n, size_t i, size_t k)
{
    const size_t column = k % ROW_PERIOD;
    return i >= column ? a[i * n + column] : a[column * n + i];
}

static void judge_symm(ek_trial *trial, size_t member, size_t n, size_t columns)
{
    const double *a = trial->arrays[0].numbers + member * n * n;
    const double *b = trial->arrays[1].numbers + member * n * columns;
    const double *c = trial->arrays[2].numbers + member * n * columns;
    double wanted[ROW_PERIOD][COLUMN_PERIOD] = {{0}};
    for (size_t i = 0; i < n && i < ROW_PERIOD; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < columns && j < COLUMN_PERIOD; j++)
                wanted[i][j] += repeated(a, n, i, k) * b[k * columns + j];
    double worst = 0, largest = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < columns; j++) {
            worst = worse(worst, *c++ - wanted[i % ROW_PERIOD][j % COLUMN_PERIOD]);
            largest = worse(largest, wanted[i % ROW_PERIOD][j % COLUMN_PERIOD]);
        }
    judge(trial, worst, largest, (double)n);
}

/* A's upper triangle keeps its NaNs, which must not be read. */
static ekiln_status run_symm(ek_trial *trial, ekiln_symm *plan, size_t n, size_t columns)
{
    const size_t batch = trial->way->batch;
    EK_TRY(ek_trial_allocate(trial, 3,
                             (size_t[]){batch * n * n, batch * n * columns, batch * n * columns}));
    for (size_t line = 0; line < batch * n; line++) {
        for (size_t k = 0; k <= line % n; k++)
            trial->arrays[0].numbers[line * n + k] =
                ek_noise(line / n + (1ULL << line % n % ROW_PERIOD) + (1ULL << k % ROW_PERIOD));
        for (size_t j = 0; j < columns; j++)
            trial->arrays[1].numbers[line * columns + j] =
                ek_noise(line * COLUMN_PERIOD + j % COLUMN_PERIOD);
    }
    EK_TRY(ek_trial_run(trial, 3, call_symm, plan));
    for (size_t member = 0; member < batch; member++)
        judge_symm(trial, member, n, columns);
    return EKILN_OK;
}

ekiln_status ek_try_symm(ek_trial *trial)
{
    ekiln_symm_options options = EKILN_SYMM_OPTIONS_INIT;
    options.variant = (ekiln_symm_variant)trial->way->choice;
    options.rows = trial->size;
    options.columns = options.variant == EKILN_SYMM_THIN ? THIN_COLUMNS : trial->size;
    options.batch = trial->way->batch;
    options.dtype = trial->dtype;
    ek_trial_shape(trial, options.rows, options.columns);
    ekiln_symm *plan = NULL;
    EK_TRY(ek_trial_planned(trial, ekiln_symm_create(trial->stream.context, &options, &plan)));
    /* A run would refuse too, but without the self-test's own words. */
    const bool is_wrong = options.variant == EKILN_SYMM_MATRIX_UNITS &&
                          !ek_general_units_proven(&trial->stream, (kg_element)trial->dtype);
    const ekiln_status status =
        is_wrong ? EKILN_DRIVER_ERROR : run_symm(trial, plan, options.rows, options.columns);
    ekiln_symm_destroy(plan);
    return status;
}
