#include "src/jobs/rehearse.h"

#include "src/runtime/arguments.h"
#include "src/runtime/view.h"

#include <stdlib.h>

static ekiln_status create_cones(ekiln_context *context, const ekiln_psd_options *options,
                                 ekiln_psd **plan)
{
    EK_TRY(ek_check_range("batch", options->batch, 0, INT32_MAX));
    const size_t n = options->order;
    size_t *orders = calloc(options->batch + 1, sizeof *orders);
    if (!orders)
        return EK_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < options->batch; i++)
        orders[i] = n;
    const ekiln_cones cones = {sizeof cones, orders, options->batch,
                               ek_saturated(options->batch, n * (n + 1) / 2, 0)};
    const ekiln_status status = ekiln_psd_create_cones(context, options, &cones, plan);
    free(orders);
    return status;
}

static ekiln_status rehearse_psd(ek_survey *survey, const ek_job *job)
{
    ekiln_psd *plan = NULL;
    EK_TRY(
        (job->cones ? create_cones : ekiln_psd_create)(&survey->context, &job->options.psd, &plan));
    const ekiln_status status = ekiln_psd_prepare(plan, EKILN_PRECISION_AUTO);
    ekiln_psd_destroy(plan);
    return status;
}

static ekiln_status rehearse_svd(ek_survey *survey, const ek_job *job)
{
    ekiln_svd *plan = NULL;
    EK_TRY(ekiln_svd_create(&survey->context, &job->options.svd, &plan));
    const ekiln_status status = ekiln_svd_prepare(plan);
    ekiln_svd_destroy(plan);
    return status;
}

static ekiln_status rehearse_eigh(ek_survey *survey, const ek_job *job)
{
    ekiln_eigh *plan = NULL;
    EK_TRY(ekiln_eigh_create(&survey->context, &job->options.eigh, &plan));
    const ekiln_status status = ekiln_eigh_prepare(plan);
    ekiln_eigh_destroy(plan);
    return status;
}

static ekiln_status rehearse_symm(ek_survey *survey, const ek_job *job)
{
    ekiln_symm *plan = NULL;
    EK_TRY(ekiln_symm_create(&survey->context, &job->options.symm, &plan));
    const ekiln_status status = ekiln_symm_prepare(plan);
    ekiln_symm_destroy(plan);
    return status;
}

static ekiln_status rehearse_hadamard(ek_survey *survey, const ek_job *job)
{
    ekiln_hadamard_options options = job->options.hadamard;
    const size_t count = options.table_order * options.table_order;
    int8_t *table = malloc(count + 1);
    if (!table)
        return EK_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < count; i++)
        table[i] = job->table[i] == '+' ? 1 : -1;
    options.table = count ? table : NULL;
    ekiln_hadamard *plan = NULL;
    ekiln_status status = ekiln_hadamard_create(&survey->context, &options, &plan);
    free(table);
    if (status == EKILN_OK)
        status = ekiln_hadamard_prepare(plan);
    ekiln_hadamard_destroy(plan);
    return status;
}

ekiln_status ek_rehearse(ek_survey *survey, const ek_job *job)
{
    static ekiln_status (*const rehearsals[EK_OPERATIONS])(ek_survey *, const ek_job *) = {
        [EK_JOB_PSD] = rehearse_psd,   [EK_JOB_SVD] = rehearse_svd,
        [EK_JOB_EIGH] = rehearse_eigh, [EK_JOB_HADAMARD] = rehearse_hadamard,
        [EK_JOB_SYMM] = rehearse_symm,
    };
    return rehearsals[job->operation](survey, job);
}
