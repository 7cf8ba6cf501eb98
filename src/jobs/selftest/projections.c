/* Projections of matrices whose eigenvalues and eigenvectors are known. */
#include "src/blas/engine.h"
#include "src/jobs/selftest/trial.h"

#include <eigenkiln/psd.h>
#include <stdio.h>

enum {
    INPUT,
    RESULT,
    TRUTH,
    SCRATCH
};

/* A solver's cones: some for Jacobi, and two for the batched filter. */
static const size_t CONES[] = {16, 1, 96, 13, 90};

/* The promise is statistical, and lets a result be this far past its bound. */
static const double PROMISE_SLACK = 1.5;

typedef struct projection {
    ekiln_psd_options options;
    ekiln_psd_tolerance tolerance;
    bool cones;
    double outlier; /* an eigenvalue far from the rest, or 0 */
    ekiln_psd *plan;
} projection;

static size_t order_of(const projection *p, size_t member)
{
    return p->cones ? CONES[member] : p->options.order;
}

static size_t length_of(const projection *p, size_t member)
{
    const size_t n = order_of(p, member);
    return p->cones ? n * (n + 1) / 2 : n * n;
}

/* The eigenvectors are sin(pi i k / (n + 1)), so that entry (i, j) is sums[|i - j|] - sums[i + j],
 * counted from 1, for sums of cosines over the eigenvalues. Those below `least` are raised to it.
 */
static void fill_member(const projection *p, size_t member, double least, double *scratch,
                        double *to)
{
    const size_t n = order_of(p, member);
    const size_t period = 2 * (n + 1);
    double *cosines = scratch, *sums = scratch + period;
    for (size_t i = 0; i < period; i++) {
        cosines[i] = cos(acos(-1) * (double)i / (double)(n + 1)) / (double)(n + 1);
        sums[i] = 0;
    }
    for (size_t k = 1; k <= n; k++) {
        const double value = k == 1                 ? 1
                             : k == n && p->outlier ? p->outlier
                                                    : ek_noise(member * n + k);
        for (size_t i = 0; i < period; i++)
            sums[i] += fmax(value, least) * cosines[i * k % period];
    }
    for (size_t j = 1; j <= n; j++)
        for (size_t i = p->cones ? j : 1; i <= n; i++)
            *to++ =
                (sums[i > j ? i - j : j - i] - sums[i + j]) * (p->cones && i != j ? sqrt(2) : 1);
}

static ekiln_status call_psd(void *user, const ekiln_launch *launch, const ekiln_view *views)
{
    const projection *p = user;
    return ekiln_psd_run(p->plan, launch, &views[INPUT], &views[RESULT], &p->tolerance, NULL);
}

static ekiln_status run_and_judge(ek_trial *trial, projection *p, size_t length)
{
    EK_TRY(ek_trial_allocate(trial, 4, (size_t[]){length, length, length, 4 * (trial->size + 1)}));
    double *const truth = trial->arrays[TRUTH].numbers;
    for (size_t member = 0, at = 0; at < length; at += length_of(p, member++)) {
        double *scratch = trial->arrays[SCRATCH].numbers;
        fill_member(p, member, -INFINITY, scratch, trial->arrays[INPUT].numbers + at);
        fill_member(p, member, 0, scratch, truth + at);
    }
    EK_TRY(ek_trial_run(trial, 2, call_psd, p));
    for (size_t member = 0, at = 0; at < length; member++) {
        double error = 0, norm = 0;
        for (const size_t end = at + length_of(p, member); at < end; at++) {
            error += pow(trial->arrays[RESULT].numbers[at] - truth[at], 2);
            norm += truth[at] * truth[at];
        }
        ek_trial_note(trial, sqrt(error / norm));
    }
    trial->limit = PROMISE_SLACK * p->tolerance.rtol;
    return EKILN_OK;
}

static projection projection_for(ek_trial *trial)
{
    projection p = {EKILN_PSD_OPTIONS_INIT, EKILN_PSD_TOLERANCE_INIT};
    const ekiln_precision precision = p.options.precision = (ekiln_precision)trial->way->choice;
    p.options.order = trial->size;
    p.options.batch = trial->way->batch;
    p.options.dtype = trial->dtype;
    const bool wide = precision != EKILN_PRECISION_SPLIT && precision != EKILN_PRECISION_SINGLE;
    p.tolerance.rtol = precision == EKILN_PRECISION_HALF   ? 2e-3
                       : wide && trial->dtype == EKILN_F64 ? 1e-10
                                                           : 1e-5;
    p.tolerance.atol = 0;
    ek_trial_shape(trial, trial->size, trial->size);
    return p;
}

static ekiln_status project(ek_trial *trial, projection *p)
{
    ekiln_context *context = trial->stream.context;
    const size_t count = p->options.batch;
    size_t length = 0;
    for (size_t member = 0; member < count; member++)
        length += length_of(p, member);
    const ekiln_cones cones = {sizeof cones, CONES, count, length};
    EK_TRY(p->cones ? ekiln_psd_create_cones(context, &p->options, &cones, &p->plan)
                    : ekiln_psd_create(context, &p->options, &p->plan));
    const ekiln_status status = run_and_judge(trial, p, length);
    ekiln_psd_destroy(p->plan);
    return status;
}

ekiln_status ek_try_projection(ek_trial *trial)
{
    projection p = projection_for(trial);
    return project(trial, &p);
}

ekiln_status ek_try_cones(ek_trial *trial)
{
    projection p = projection_for(trial);
    p.cones = true;
    p.options.batch = sizeof CONES / sizeof *CONES;
    snprintf(trial->shape, sizeof trial->shape, "%zu of up to %zu", p.options.batch, trial->size);
    return project(trial, &p);
}

/* Halves cannot meet the tolerance beside such an eigenvalue, so it has to be deflated. */
ekiln_status ek_try_outlier(ek_trial *trial)
{
    projection p = projection_for(trial);
    p.outlier = -1000;
    return project(trial, &p);
}

ekiln_status ek_try_rung(ek_trial *trial)
{
    ekiln_context *context = trial->stream.context;
    projection p = projection_for(trial);
    const ek_method method = (ek_method)trial->way->product;
    const kg_storage storage = (kg_storage)(p.options.precision - EKILN_PRECISION_HALF);
    p.options.engine = ek_method_engine(method);
    /* An engine may have two methods, of which plans take the leader. */
    context->tuning.rungs[storage].leader = 1 + method;
    trial->absent = ek_method_expected(context, p.options.engine, trial->size, storage) != method;
    if (trial->absent)
        return EKILN_UNSUPPORTED;
    if (ek_method_proven(&trial->stream, p.options.engine, trial->size, storage) != method)
        return EKILN_DRIVER_ERROR;
    return project(trial, &p);
}
