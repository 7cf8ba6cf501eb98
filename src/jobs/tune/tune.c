/* Holding every contest, and storing the outcome. */
#include "src/base/sized.h"
#include "src/jobs/selection.h"
#include "src/jobs/tune/contest.h"
#include "src/runtime/arguments.h"

#include <errno.h>
#include <string.h>

static ekiln_status store(const ekiln_context *context, const ek_tuning *tuning)
{
    const ek_key key = ek_tuning_key(context);
    if (ek_cache_store_pinned(&context->cache, &key, tuning,
                              ek_is_tuned(tuning) ? sizeof *tuning : 0))
        return EKILN_OK;
    return EK_FAIL(EKILN_FILE_ERROR, "cannot write to the cache in %s: %s",
                   context->cache.directory, strerror(errno));
}

static ekiln_status hold_contests(ek_tuner *tuner)
{
    const bool has_f64 = tuner->context->device.profile.has_f64;
    const double share = 1.0 / (KG_STORAGES + EK_TUNED_ELEMENTS);
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++, tuner->done += share)
        if (storage != KG_DOUBLE || has_f64)
            EK_TRY(ek_tune_rung(tuner, storage));
    /* The measured speeds decide how general products are cut into launches. */
    tuner->context->tuning = tuner->found;
    for (ekiln_dtype dtype = EKILN_F32; dtype <= EKILN_BF16; dtype++, tuner->done += share)
        if (dtype != EKILN_F64 || has_f64)
            EK_TRY(ek_tune_general(tuner, dtype));
    if (tuner->contests_held == 0)
        return ek_nothing_selected("contest", tuner->options.only, tuner->options.skip);
    return store(tuner->context, &tuner->found);
}

ekiln_status ekiln_tune(ekiln_context *context, const ekiln_tune_options *options)
{
    ek_tuner tuner = {EKILN_TUNE_OPTIONS_INIT, .now_ms = ek_now_ms};
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_sized_read(&tuner.options, options, "options"));
    if (context->require_cached)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "tuning compiles its candidates, so it cannot be used with require_cached");
    const ek_cache *cache = &context->cache;
    if (*cache->directory && !ek_make_directories(cache->directory))
        return EK_FAIL(EKILN_FILE_ERROR, "cannot make the cache in %s: %s", cache->directory,
                       strerror(errno));
    EK_TRY(ek_context_fork(context, &tuner.context));
    ek_tuning_load(tuner.context, &tuner.found);
    const ekiln_status status = hold_contests(&tuner);
    ek_context_join(context, tuner.context);
    return status;
}

ekiln_status ekiln_tune_reset(const ekiln_context *context)
{
    EK_TRY(ek_check_present(context, "context"));
    return store(context, &(ek_tuning){0});
}
