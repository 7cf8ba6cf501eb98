/* Decompositions of random matrices, judged by what their factors multiply out to. */
#include "src/jobs/selftest/trial.h"

#include <eigenkiln/eigh.h>
#include <eigenkiln/svd.h>

enum {
    INPUT,
    VALUES,
    LEFT,
    RIGHT
};

/* `count` vectors of `length` entries, which lie in `numbers` at these distances. */
typedef struct vectors {
    const double *numbers;
    size_t count, length, apart, along;
} vectors;

static double entry(const vectors *set, size_t vector, size_t at)
{
    return set->numbers[vector * set->apart + at * set->along];
}

static double loss_of_orthogonality(const vectors *set)
{
    double loss = 0;
    for (size_t i = 0; i < set->count; i++)
        for (size_t j = 0; j <= i; j++) {
            double product = i == j ? -1 : 0;
            for (size_t at = 0; at < set->length; at++)
                product += entry(set, i, at) * entry(set, j, at);
            loss += (i == j ? 1 : 2) * product * product;
        }
    return sqrt(loss / (double)set->count);
}

/* A matrix must be the sum of value * left * right', with values that move in this direction. */
static void judge(ek_trial *trial, size_t member, const vectors *left, const vectors *right,
                  double direction)
{
    const double *a = trial->arrays[INPUT].numbers + member * left->length * right->length;
    const double *values = trial->arrays[VALUES].numbers + member * left->count;
    double error = 0, norm = 0;
    for (size_t i = 0; i < left->length; i++)
        for (size_t j = 0; j < right->length; j++, a++) {
            double rest = *a;
            for (size_t k = 0; k < left->count; k++)
                rest -= values[k] * entry(left, k, i) * entry(right, k, j);
            error += rest * rest;
            norm += *a * *a;
        }
    ek_trial_note(trial, sqrt(error / norm));
    ek_trial_note(trial, loss_of_orthogonality(left));
    if (right != left)
        ek_trial_note(trial, loss_of_orthogonality(right));
    for (size_t k = 1; k < left->count; k++)
        ek_trial_note(trial, direction * (values[k - 1] - values[k]) / sqrt(norm));
    trial->limit = 10 * (double)left->length * ek_epsilon_of(trial->dtype);
}

static ekiln_status call_svd(void *plan, const ekiln_launch *launch, const ekiln_view *views)
{
    return ekiln_svd_run(plan, launch, &views[INPUT], &views[VALUES], &views[LEFT], &views[RIGHT],
                         NULL);
}

static ekiln_status run_svd(ek_trial *trial, ekiln_svd *plan, size_t m, size_t n)
{
    const size_t batch = trial->way->batch;
    EK_TRY(ek_trial_allocate(trial, 4,
                             (size_t[]){batch * m * n, batch * n, batch * m * n, batch * n * n}));
    for (size_t i = 0; i < batch * m * n; i++)
        trial->arrays[INPUT].numbers[i] = ek_noise(i);
    EK_TRY(ek_trial_run(trial, 4, call_svd, plan));
    for (size_t member = 0; member < batch; member++) {
        judge(trial, member, &(vectors){trial->arrays[LEFT].numbers + member * m * n, n, m, 1, n},
              &(vectors){trial->arrays[RIGHT].numbers + member * n * n, n, n, n, 1}, -1);
        /* The least singular value must not be negative. */
        ek_trial_note(trial, -trial->arrays[VALUES].numbers[member * n + n - 1]);
    }
    return EKILN_OK;
}

ekiln_status ek_try_svd(ek_trial *trial)
{
    ekiln_svd_options options = EKILN_SVD_OPTIONS_INIT;
    options.rows = trial->size + trial->size / 4;
    options.columns = trial->size;
    options.batch = trial->way->batch;
    options.dtype = trial->dtype;
    options.method = (ekiln_svd_method)trial->way->choice;
    ek_trial_shape(trial, options.rows, options.columns);
    ekiln_svd *plan = NULL;
    EK_TRY(ekiln_svd_create(trial->stream.context, &options, &plan));
    const ekiln_status status = run_svd(trial, plan, options.rows, options.columns);
    ekiln_svd_destroy(plan);
    return status;
}

static ekiln_status call_eigh(void *plan, const ekiln_launch *launch, const ekiln_view *views)
{
    return ekiln_eigh_run(plan, launch, &views[INPUT], &views[VALUES], &views[LEFT], NULL);
}

static ekiln_status run_eigh(ek_trial *trial, ekiln_eigh *plan, size_t n)
{
    const size_t batch = trial->way->batch;
    EK_TRY(ek_trial_allocate(trial, 3, (size_t[]){batch * n * n, batch * n, batch * n * n}));
    for (size_t at = 0; at < batch * n * n; at++) {
        const size_t i = at / n % n, j = at % n;
        trial->arrays[INPUT].numbers[at] = ek_noise(i >= j ? at : at + (j - i) * (n - 1));
    }
    EK_TRY(ek_trial_run(trial, 3, call_eigh, plan));
    for (size_t member = 0; member < batch; member++) {
        const vectors columns = {trial->arrays[LEFT].numbers + member * n * n, n, n, 1, n};
        judge(trial, member, &columns, &columns, 1);
    }
    return EKILN_OK;
}

ekiln_status ek_try_eigh(ek_trial *trial)
{
    ekiln_eigh_options options = EKILN_EIGH_OPTIONS_INIT;
    options.order = trial->size;
    options.batch = trial->way->batch;
    options.dtype = trial->dtype;
    options.method = (ekiln_eigh_method)trial->way->choice;
    ek_trial_shape(trial, options.order, options.order);
    ekiln_eigh *plan = NULL;
    EK_TRY(ekiln_eigh_create(trial->stream.context, &options, &plan));
    const ekiln_status status = run_eigh(trial, plan, options.order);
    ekiln_eigh_destroy(plan);
    return status;
}
