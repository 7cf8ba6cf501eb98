#include "src/ops/product/cases.h"

#include "src/ops/product/plan.h"

/* A's rows and B's columns repeat, so that C has few values for the host to find. The periods are
 * primes, which no misplaced tile or lane agrees with. */
enum {
    ROW_PERIOD = 31,
    COLUMN_PERIOD = 29
};

/* Entry (i, k), from the first period of the lower triangle. */
static double repeated(const double *a, size_t n, size_t i, size_t k)
{
    const size_t column = k % ROW_PERIOD;
    return i >= column ? a[i * n + column] : a[column * n + i];
}

static void judge(ek_trial *trial, size_t item, size_t n, size_t columns)
{
    const double *a = trial->arrays[0].numbers + item * n * n;
    const double *b = trial->arrays[1].numbers + item * n * columns;
    const double *c = trial->arrays[2].numbers + item * n * columns;
    double wanted[ROW_PERIOD][COLUMN_PERIOD] = {{0}};
    for (size_t i = 0; i < n && i < ROW_PERIOD; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < columns && j < COLUMN_PERIOD; j++)
                wanted[i][j] += repeated(a, n, i, k) * b[k * columns + j];
    double worst = 0, largest = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < columns; j++) {
            worst = ek_worse(worst, fabs(*c++ - wanted[i % ROW_PERIOD][j % COLUMN_PERIOD]));
            largest = fmax(largest, fabs(wanted[i % ROW_PERIOD][j % COLUMN_PERIOD]));
        }
    ek_trial_judge_sums(trial, worst, largest, (double)n);
}

ekiln_status ek_try_product(ek_trial *trial, size_t columns, bool symmetric, ek_trial_call *call,
                            void *plan)
{
    const size_t n = trial->size;
    const size_t batch = trial->row->batch;
    EK_TRY(ek_trial_allocate(trial, 3,
                             (size_t[]){batch * n * n, batch * n * columns, batch * n * columns}));
    for (size_t line = 0; line < batch * n; line++) {
        for (size_t k = 0; k < (symmetric ? line % n + 1 : n); k++)
            trial->arrays[0].numbers[line * n + k] =
                ek_noise(line / n + (1ULL << line % n % ROW_PERIOD) + (1ULL << k % ROW_PERIOD));
        for (size_t j = 0; j < columns; j++)
            trial->arrays[1].numbers[line * columns + j] =
                ek_noise(line * COLUMN_PERIOD + j % COLUMN_PERIOD);
    }
    /* A run would refuse a kernel that fails too, but without its self-test's own words. */
    ek_product_plan *own = plan;
    const ek_matrix like = ek_row_major(NULL, (kg_type)trial->dtype, n, n, n);
    if (!ek_tested_choice(&own->blas, &(ek_product){1, like, like, 0, like}).kernel)
        return EKILN_DRIVER_ERROR;
    EK_TRY(ek_trial_run(trial, 3, call, plan));
    for (size_t item = 0; item < batch; item++)
        judge(trial, item, n, columns);
    return EKILN_OK;
}
