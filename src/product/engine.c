#include "src/product/engine.h"

#include "kernelgen/mma.h"
#include "kernelgen/product.h"
#include "src/product/clblast.h"
#include "src/product/self_test.h"

#include <stdlib.h>

_Static_assert(EK_METHODS *KG_STORAGES <= EK_SELF_TESTS, "each method and storage has a verdict");

const char *ekiln_engine_name(ekiln_engine engine)
{
    static const char *const names[] = {"auto", "clblast", "tiled", "matrix-units"};
    return (size_t)engine < sizeof names / sizeof *names ? names[engine] : NULL;
}

ekiln_engine ek_method_engine(ek_method method)
{
    return method == EK_CLBLAST ? EKILN_ENGINE_CLBLAST
           : method == EK_TILED ? EKILN_ENGINE_TILED
                                : EKILN_ENGINE_MATRIX_UNITS;
}

static bool serves(const kg_profile *profile, ek_method method, size_t order, kg_storage storage)
{
    if (storage == KG_DOUBLE && !profile->has_f64)
        return false;
    switch (method) {
    case EK_CLBLAST:
        return ek_clblast_serves(order, storage);
    case EK_MMA:
        return kg_mma_for(profile, storage) != NULL;
    case EK_WGMMA:
        return profile->has_wgmma && storage <= KG_SPLIT;
    default:
        return true;
    }
}

ek_method ek_method_expected(const ekiln_context *context, ekiln_engine wanted, size_t order,
                             kg_storage storage)
{
    /* CLBlast comes tuned for many GPUs, so it leads wherever we have not measured otherwise. */
    const kg_profile *profile = &context->device.profile;
    const bool tiled_leads = profile->is_cpu || profile->nvidia_sm;
    const ek_method best_first[] = {EK_WGMMA, EK_MMA, tiled_leads ? EK_TILED : EK_CLBLAST,
                                    tiled_leads ? EK_CLBLAST : EK_TILED};
    for (size_t i = 0; i < EK_METHODS; i++) {
        const ek_method method = best_first[i];
        if ((wanted == EKILN_ENGINE_AUTO || wanted == ek_method_engine(method)) &&
            serves(profile, method, order, storage) &&
            context->verdicts[method * KG_STORAGES + storage] != EK_FAILED)
            return method;
    }
    return EK_METHODS;
}

/* Only passes are kept, because a failure may not last. CLBlast's are not, because it can be
 * replaced without our knowing. */
static ekiln_status test_unless_cached(ek_stream *stream, ek_method method, kg_storage storage)
{
    if (method == EK_CLBLAST)
        return ek_self_test(stream, method, storage);
    kg_source source = {0};
    ek_method_generator(method)(&source, stream->profile, &(kg_product_spec){storage});
    if (source.failed) {
        kg_source_free(&source);
        return EK_FAIL_HOST_MEMORY();
    }
    const ek_key key = ek_context_key(stream->context, source.text, "passed its self-test");
    kg_source_free(&source);
    size_t size = 0;
    void *pass = ek_cache_load(&stream->context->cache, &key, &size);
    if (pass) {
        free(pass);
        return EKILN_OK;
    }
    EK_TRY(ek_self_test(stream, method, storage));
    ek_context_store(stream->context, &key, "", 0);
    return EKILN_OK;
}

ek_method ek_method_proven(ek_stream *stream, ekiln_engine wanted, size_t order, kg_storage storage)
{
    ekiln_context *context = stream->context;
    for (;;) {
        const ek_method method = ek_method_expected(context, wanted, order, storage);
        if (method == EK_METHODS || method == EK_TILED ||
            context->verdicts[method * KG_STORAGES + storage] == EK_PASSED)
            return method;
        const ekiln_status status = test_unless_cached(stream, method, storage);
        if (status == EKILN_OUT_OF_MEMORY) {
            /* That says nothing about the method, and may pass. */
            stream->status = status;
            return method;
        }
        context->verdicts[method * KG_STORAGES + storage] =
            status == EKILN_OK ? EK_PASSED : EK_FAILED;
        if (status != EKILN_OK)
            ek_log(context, EKILN_LOG_WARNING, "the %s engine failed its self-test: %s",
                   ekiln_engine_name(ek_method_engine(method)), ekiln_last_error());
    }
}
