#include "src/blas/engine.h"

#include "kernelgen/gemm/packed.h"
#include "kernelgen/gemm/warp_tiles.h"
#include "kernelgen/vendor/mma.h"
#include "src/blas/clblast.h"
#include "src/blas/self_test.h"
#include "src/runtime/self_test.h"

_Static_assert((int)EK_METHODS == EK_TUNED_METHODS && (int)KG_ELEMENTS == EK_TUNED_ELEMENTS &&
                   EK_SMALL_TILE + 1 == EK_SQUARE_TILES,
               "a tuning has room for every choice");
_Static_assert(KG_ELEMENTS + EK_METHODS * KG_STORAGES <= EK_SELF_TESTS,
               "each self-test has a verdict");

static size_t verdict_index(ek_method method, kg_storage storage)
{
    return (size_t)method * KG_STORAGES + storage;
}

static size_t general_verdict_index(kg_element element)
{
    return verdict_index(EK_METHODS, 0) + element;
}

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

bool ek_method_serves(const kg_profile *profile, ek_method method, size_t order, kg_storage storage)
{
    if (storage == KG_DOUBLE && !profile->has_f64)
        return false;
    switch (method) {
    case EK_CLBLAST:
        return ek_clblast_serves(order, storage);
    case EK_MMA:
        return kg_mma_for(profile, storage) && kg_teams_items(KG_BLOCK) <= profile->max_group_size;
    case EK_WGMMA:
        return profile->has_wgmma && storage <= KG_SPLIT;
    default:
        return true;
    }
}

ek_method ek_method_expected(const ekiln_context *context, ekiln_engine wanted, size_t order,
                             kg_storage storage)
{
    /* Our tiles were fitted to an H100 and a CPU, so CLBlast leads elsewhere until `tune` has run.
     */
    const kg_profile *profile = ek_context_profile(context);
    const bool tiled_leads = profile->is_cpu || profile->nvidia_sm;
    const uint32_t leader = context->tuning.rungs[storage].leader;
    const ek_method best_first[] = {leader ? (ek_method)(leader - 1) : EK_WGMMA, EK_WGMMA, EK_MMA,
                                    tiled_leads ? EK_TILED : EK_CLBLAST,
                                    tiled_leads ? EK_CLBLAST : EK_TILED};
    for (size_t i = 0; i < sizeof best_first / sizeof *best_first; i++) {
        const ek_method method = best_first[i];
        if ((wanted == EKILN_ENGINE_AUTO || wanted == ek_method_engine(method)) &&
            ek_method_serves(profile, method, order, storage) &&
            !(method == EK_CLBLAST && context->require_cached) &&
            (method == EK_TILED || context->verdicts[verdict_index(method, storage)] != EK_FAILED))
            return method;
    }
    return EK_METHODS;
}

/* The filter's product on a method, or else the general one in a tiling. */
typedef struct candidate {
    ek_method method;
    kg_storage storage;
    const ek_tiling *tiling;
} candidate;

static ekiln_status test_candidate(ek_stream *payer, const void *subject)
{
    const candidate *c = subject;
    return c->tiling ? ek_self_test_general(payer, c->tiling)
                     : ek_self_test(payer, c->method, c->storage);
}

/* CLBlast's verdict is never kept, because it can be replaced without our knowing. */
static ekiln_status test_unless_cached(ek_stream *stream, const candidate *c)
{
    if (c->method == EK_CLBLAST)
        return test_candidate(stream, c);
    kg_source source = {0};
    if (c->tiling)
        c->tiling->generator(&source, stream->profile, &c->tiling->spec);
    else
        ek_method_generator(c->method)(&source, stream->profile, &(kg_product_spec){c->storage});
    const ekiln_status status = ek_prove(stream, &source, test_candidate, c);
    kg_source_free(&source);
    return status;
}

static bool fails_its_test(ek_stream *stream, const candidate *c, size_t index)
{
    ekiln_context *context = stream->context;
    if (context->verdicts[index] != EK_UNTESTED)
        return context->verdicts[index] == EK_FAILED;
    const ekiln_status status = test_unless_cached(stream, c);
    if (ek_is_inconclusive(stream, status)) {
        stream->status = status;
        return false;
    }
    context->verdicts[index] = status == EKILN_OK ? EK_PASSED : EK_FAILED;
    if (status != EKILN_OK)
        ek_log(context, EKILN_LOG_WARNING, "the %s engine failed its self-test: %s",
               ekiln_engine_name(ek_method_engine(c->method)), ekiln_last_error());
    return status != EKILN_OK;
}

ek_method ek_method_proven(ek_stream *stream, ekiln_engine wanted, size_t order, kg_storage storage)
{
    for (;;) {
        const ek_method method = ek_method_expected(stream->context, wanted, order, storage);
        if (method == EK_METHODS || method == EK_TILED ||
            !fails_its_test(stream, &(candidate){method, storage}, verdict_index(method, storage)))
            return method;
    }
}

bool ek_general_units_lead(const kg_profile *profile, kg_element element)
{
    /* Elsewhere, units for doubles are at most as fast as FMAs on singles, and mostly far slower.
     */
    return kg_general_mma(profile, element) &&
           (element != KG_ELEMENT_F32 || profile->nvidia_sm == 90);
}

bool ek_general_units_proven(ek_stream *stream, kg_element element)
{
    if (!kg_general_mma(stream->profile, element))
        return false;
    const ek_tiling tiling = ek_tiled(stream->profile, element, EK_MEDIUM_TILE, true);
    return tiling.generator && !fails_its_test(stream, &(candidate){EK_MMA, .tiling = &tiling},
                                               general_verdict_index(element));
}
