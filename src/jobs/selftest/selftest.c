/* The self-test's rows, and running them. */
#include "src/base/sized.h"
#include "src/blas/multiply.h"
#include "src/jobs/selection.h"
#include "src/jobs/selftest/trial.h"
#include "src/ops/spec.h"
#include "src/runtime/arguments.h"
#include "src/runtime/self_test.h"

#include <eigenkiln/selftest.h>
#include <stdio.h>

#define RUNG(words, precision, method)                                                             \
    {                                                                                              \
        "psd", words, ek_try_rung, {300, 1000}, 1, EKILN_PRECISION_##precision, method             \
    }

/* clang-format off */
static const ek_way WAYS[] = {
    RUNG("half matrix-units wgmma", HALF, EK_WGMMA),
    RUNG("half matrix-units", HALF, EK_MMA),
    RUNG("half tiled", HALF, EK_TILED),
    RUNG("split matrix-units wgmma", SPLIT, EK_WGMMA),
    RUNG("split matrix-units", SPLIT, EK_MMA),
    RUNG("split tiled", SPLIT, EK_TILED),
    RUNG("single tiled", SINGLE, EK_TILED),
    RUNG("single clblast", SINGLE, EK_CLBLAST),
    RUNG("double matrix-units", DOUBLE, EK_MMA),
    RUNG("double tiled", DOUBLE, EK_TILED),
    RUNG("double clblast", DOUBLE, EK_CLBLAST),
    {"psd",      "exact",          ek_try_projection, {200, 400},     1,    EKILN_PRECISION_EXACT},
    {"psd",      "half deflation", ek_try_outlier,    {300, 1000},    1,    EKILN_PRECISION_HALF},
    {"psd",      "jacobi",         ek_try_projection, {16, 16},       1000, EKILN_PRECISION_AUTO},
    {"psd",      "batched filter", ek_try_projection, {96, 96},       8,    EKILN_PRECISION_AUTO},
    {"psd",      "cones",          ek_try_cones,      {96, 96},       1,    EKILN_PRECISION_AUTO},
    {"svd",      "jacobi",         ek_try_svd,        {16, 16},       1000, EKILN_SVD_JACOBI},
    {"svd",      "jacobi blocked", ek_try_svd,        {140, 140},     2,    EKILN_SVD_JACOBI},
    {"svd",      "bidiagonal",     ek_try_svd,        {200, 400},     1,    EKILN_SVD_BIDIAGONAL},
    {"eigh",     "jacobi",         ek_try_eigh,       {16, 16},       1000, EKILN_EIGH_JACOBI},
    {"eigh",     "jacobi blocked", ek_try_eigh,       {140, 140},     2,    EKILN_EIGH_JACOBI},
    {"eigh",     "tridiagonal",    ek_try_eigh,       {200, 400},     1,    EKILN_EIGH_TRIDIAGONAL},
    {"hadamard", "butterflies",    ek_try_hadamard,   {4096, 4096},   256,  EKILN_ENGINE_AUTO},
    {"hadamard", "matrix-units",   ek_try_hadamard,   {11008, 11008}, 16,   EKILN_ENGINE_MATRIX_UNITS},
    {"hadamard", "tiled",          ek_try_hadamard,   {11008, 11008}, 16,   EKILN_ENGINE_TILED},
    {"symm",     "matrix-units",   ek_try_symm,       {300, 2000},    1,    EKILN_SYMM_MATRIX_UNITS},
    {"symm",     "tiled",          ek_try_symm,       {300, 2000},    1,    EKILN_SYMM_TILED},
    {"symm",     "thin",           ek_try_symm,       {1000, 2000},   1,    EKILN_SYMM_THIN},
    {"symm",     "sub-group",      ek_try_symm,       {12, 12},       1000, EKILN_SYMM_SUB_GROUP},
    {"symm",     "plain",          ek_try_symm,       {7, 7},         1000, EKILN_SYMM_PLAIN},
};
/* clang-format on */

enum {
    WAY_COUNT = sizeof WAYS / sizeof *WAYS
};

typedef struct selftest {
    ekiln_selftest_options options;
    ekiln_context *fork;
    ek_tuning tuning; /* the context's, which a row may alter in the fork */
    size_t rows, failures;
} selftest;

static bool has_type(const ekiln_context *context, const ek_way *way, ekiln_dtype dtype)
{
    return dtype == EKILN_F32 ||
           (dtype == EKILN_F64 ? context->device.profile.has_f64
                               : way->exercise == ek_try_hadamard || way->exercise == ek_try_symm);
}

static void report(selftest *s, const ek_trial *trial, ekiln_status status)
{
    if (status == EKILN_OK && !(trial->error <= trial->limit))
        status = EK_FAIL(EKILN_MISSED, "the result is wrong");
    s->rows++;
    s->failures += status != EKILN_OK;
    if (s->options.report)
        s->options.report(s->options.report_user,
                          &(ekiln_selftest_row){sizeof(ekiln_selftest_row), trial->way->operation,
                                                trial->dtype, trial->way->method, trial->shape,
                                                status, status ? ekiln_last_error() : "",
                                                trial->error, trial->limit, trial->time_ms});
}

static ekiln_status run_row(selftest *s, const ek_way *way, ekiln_dtype dtype)
{
    ekiln_context *fork = s->fork;
    char name[128];
    snprintf(name, sizeof name, "%s %s %s", way->operation, ekiln_dtype_name(dtype), way->method);
    if (!has_type(fork, way, dtype) || !ek_is_selected(name, s->options.only, s->options.skip))
        return EKILN_OK;
    EK_TRY(ek_tell_progress(s->options.progress, s->options.progress_user, name,
                            (double)(way - WAYS) / WAY_COUNT));
    /* No row depends on those before it. */
    fork->tuning = s->tuning;
    for (size_t i = 0; i < EK_SELF_TESTS; i++)
        fork->verdicts[i] = EK_UNTESTED;
    ek_outcomes_free(fork);

    ek_trial trial = {way,
                      dtype,
                      way->sizes[fork->device.info.is_gpu],
                      s->options.repeat,
                      .error = NAN,
                      .limit = NAN,
                      .time_ms = NAN};
    ekiln_status status = ek_stream_create(&trial.stream, fork, UINT64_MAX);
    if (status == EKILN_OK) {
        status = way->exercise(&trial);
        ek_trial_free(&trial);
    }
    if (!trial.absent)
        report(s, &trial, status);
    return EKILN_OK;
}

static ekiln_status run_rows(selftest *s)
{
    for (const ek_way *way = WAYS; way < WAYS + WAY_COUNT; way++)
        for (ekiln_dtype dtype = EKILN_F32; dtype <= EKILN_BF16; dtype++)
            EK_TRY(run_row(s, way, dtype));
    if (s->rows == 0)
        return ek_nothing_selected("row", s->options.only, s->options.skip);
    return s->failures ? EK_FAIL(EKILN_MISSED, "%zu of %zu rows failed", s->failures, s->rows)
                       : EKILN_OK;
}

ekiln_status ekiln_selftest(ekiln_context *context, const ekiln_selftest_options *options)
{
    selftest s = {EKILN_SELFTEST_OPTIONS_INIT};
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_sized_read(&s.options, options, "options"));
    EK_TRY(ek_check_range("repeat", s.options.repeat, 1, EK_MOST_REPEATS));
    EK_TRY(ek_context_fork(context, &s.fork));
    s.fork->retests = true;
    s.tuning = context->tuning;
    const ekiln_status status = run_rows(&s);
    ek_context_join(context, s.fork);
    return status;
}
