#include "src/runtime/self_test.h"

#include "src/runtime/trace.h"

#include <stdlib.h>
#include <string.h>

typedef struct ek_outcome {
    struct ek_outcome *next;
    ek_key key;
    ek_verdict verdict;
} ek_outcome;

bool ek_is_inconclusive(const ek_stream *stream, ekiln_status status)
{
    return status == EKILN_OUT_OF_MEMORY || (status != EKILN_OK && ek_stream_is_stale(stream));
}

/* A failure also withdraws a pass that the cache has from before. */
static ekiln_status run_test(ek_stream *stream, const ek_key *key, ek_test *test,
                             const void *subject)
{
    const ekiln_status status = test(stream, subject);
    if (status == EKILN_OK)
        ek_context_store(stream->context, key, "", 0);
    else if (!ek_is_inconclusive(stream, status))
        ek_cache_remove(&stream->context->cache, key);
    return status;
}

static ekiln_status prove(ek_stream *stream, const ek_key *key, ek_test *test, const void *subject)
{
    const ekiln_context *context = stream->context;
    if (context->retests)
        return run_test(stream, key, test, subject);
    size_t size = 0;
    const char *cause = ek_context_find(context, EK_RECORD_VERDICT, key, &size);
    if (cause)
        return size == 0 ? EKILN_OK : EK_FAIL(EKILN_BUILD_FAILED, "%.*s", (int)size, cause);
    void *pass = ek_cache_load(&context->cache, key, &size);
    if (pass) {
        free(pass);
        return EKILN_OK;
    }
    return run_test(stream, key, test, subject);
}

static ekiln_status prove_for_survey(ek_survey *survey, const ek_key *key, ek_test *test,
                                     const void *subject)
{
    ek_stream stream;
    EK_TRY(ek_stream_create(&stream, survey->tester, UINT64_MAX));
    const ekiln_status status = prove(&stream, key, test, subject);
    ek_stream_destroy(&stream);
    const char *cause = status == EKILN_OK ? "" : ekiln_last_error();
    ek_records_add(survey->verdicts, EK_RECORD_VERDICT, key, cause, strlen(cause));
    return status;
}

ek_key ek_verdict_key(const ekiln_context *context, const kg_source *source)
{
    return ek_context_key(context, source->text, "passed its self-test");
}

ekiln_status ek_prove(ek_stream *stream, const kg_source *source, ek_test *test,
                      const void *subject)
{
    if (source->failed)
        return EK_FAIL_HOST_MEMORY();
    if (ek_stream_is_stale(stream))
        return EK_FAIL(EKILN_BUILD_FAILED, "the kernel %s is larger than the driver allows",
                       source->name);
    const ek_key key = ek_verdict_key(stream->context, source);
    ek_survey *survey = stream->context->survey;
    if (survey)
        return survey->tester ? prove_for_survey(survey, &key, test, subject) : EKILN_OK;
    return prove(stream, &key, test, subject);
}

static ek_verdict recall(ekiln_context *context, const ek_key *key)
{
    ek_lock_acquire(&context->lock);
    const ek_outcome *known = context->outcomes;
    while (known && memcmp(&known->key, key, sizeof *key) != 0)
        known = known->next;
    ek_lock_release(&context->lock);
    return known ? known->verdict : EK_UNTESTED;
}

/* Without the memory for that, the test only runs again. */
static void remember(ekiln_context *context, const ek_key *key, ek_verdict verdict)
{
    ek_outcome *added = malloc(sizeof *added);
    if (!added)
        return;
    ek_lock_acquire(&context->lock);
    *added = (ek_outcome){context->outcomes, *key, verdict};
    context->outcomes = added;
    ek_lock_release(&context->lock);
}

bool ek_fails_self_test(ek_stream *stream, const kg_source *source, ek_test *test,
                        const void *subject)
{
    ekiln_context *context = stream->context;
    if (stream->status == EKILN_OK && source->failed)
        stream->status = EK_FAIL_HOST_MEMORY();
    if (stream->status != EKILN_OK)
        return false;
    const ek_key key = ek_verdict_key(context, source);
    const ek_verdict known = recall(context, &key);
    if (known != EK_UNTESTED)
        return known == EK_FAILED;
    const ekiln_status status = ek_prove(stream, source, test, subject);
    const bool fails = status == EKILN_BUILD_FAILED && !ek_is_inconclusive(stream, status);
    if (fails)
        ek_log(context, EKILN_LOG_WARNING, "the kernel %s failed its self-test: %s", source->name,
               ekiln_last_error());
    else
        stream->status = status;
    if (stream->status == EKILN_OK)
        remember(context, &key, fails ? EK_FAILED : EK_PASSED);
    return fails;
}

void ek_outcomes_free(ekiln_context *context)
{
    while (context->outcomes) {
        ek_outcome *outcome = context->outcomes;
        context->outcomes = outcome->next;
        free(outcome);
    }
}

void ek_pay_for_test(ek_stream *payer, const ek_stream *own, double start_ms)
{
    /* The test's stream has told the context of its own compiling. */
    payer->compile_ms += own->compile_ms;
    ek_stream_count_compiling(payer, ek_now_ms() - start_ms - own->compile_ms);
}
