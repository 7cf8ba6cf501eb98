/* The entry of gemm in the table of operations. */
#include "src/ops/operation.h"

#include "src/ops/gemm/gemm.h"
#include "src/ops/product/cases.h"

static ekiln_status call(void *plan, const ekiln_launch *launch, const ekiln_view *views)
{
    return ekiln_gemm_run(plan, launch, 1, &views[0], &views[1], 0, &views[2], NULL);
}

static ekiln_status try_precision(ek_trial *trial, ekiln_precision precision)
{
    ekiln_gemm_options options = EKILN_GEMM_OPTIONS_INIT;
    options.rows = options.columns = options.depth = trial->size;
    options.dtype = trial->dtype;
    options.engine = (ekiln_engine)trial->row->choice;
    options.precision = precision;
    ek_trial_shape(trial, options.rows, options.columns);
    ekiln_gemm *plan = NULL;
    EK_TRY(ek_trial_planned(trial, ekiln_gemm_create(trial->stream.context, &options, &plan)));
    const ekiln_status status = ek_try_product(trial, options.columns, false, call, plan);
    ekiln_gemm_destroy(plan);
    return status;
}

static ekiln_status try_gemm(ek_trial *trial)
{
    return try_precision(trial, EKILN_PRECISION_AUTO);
}

static ekiln_status try_split(ek_trial *trial)
{
    trial->absent = trial->dtype != EKILN_F32;
    return trial->absent ? EKILN_UNSUPPORTED : try_precision(trial, EKILN_PRECISION_SPLIT);
}

static const ek_case CASES[] = {
    {"matrix-units", try_gemm, {300, 2500}, 1, EKILN_ENGINE_MATRIX_UNITS},
    {"split matrix-units", try_split, {300, 1000}, 1, EKILN_ENGINE_MATRIX_UNITS},
    {"tiled", try_gemm, {300, 2000}, 1, EKILN_ENGINE_TILED},
    {0},
};

EK_DEFINE_CREATE(gemm)

const ek_operation EK_GEMM = {&EK_GEMM_FORM, create, ek_product_prepare, ek_product_destroy, CASES};
