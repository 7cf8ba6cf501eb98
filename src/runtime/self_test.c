#include "src/runtime/self_test.h"

#include "src/runtime/trace.h"

#include <stdlib.h>
#include <string.h>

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

static ekiln_status recall_or_test(ek_stream *stream, const ek_key *key, ek_test *test,
                                   const void *subject)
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

static ekiln_status test_for_trace(ek_trace *trace, const ek_key *key, ek_test *test,
                                   const void *subject)
{
    ek_stream stream;
    EK_TRY(ek_stream_create(&stream, trace->tester, UINT64_MAX));
    const ekiln_status status = recall_or_test(&stream, key, test, subject);
    ek_stream_destroy(&stream);
    const char *cause = status == EKILN_OK ? "" : ekiln_last_error();
    ek_records_add(trace->verdicts, EK_RECORD_VERDICT, key, cause, strlen(cause));
    return status;
}

ek_key ek_verdict_key(const ekiln_context *context, const kg_source *source)
{
    return ek_context_key(context, source->text, "passed its self-test");
}

ekiln_status ek_pass_self_test(ek_stream *stream, const kg_source *source, ek_test *test,
                               const void *subject)
{
    if (source->failed)
        return EK_FAIL_HOST_MEMORY();
    if (ek_stream_is_stale(stream))
        return EK_FAIL(EKILN_BUILD_FAILED, "the kernel %s is larger than the driver allows",
                       source->name);
    const ek_key key = ek_verdict_key(stream->context, source);
    ek_trace *trace = stream->context->trace;
    if (trace)
        return trace->tester ? test_for_trace(trace, &key, test, subject) : EKILN_OK;
    return recall_or_test(stream, &key, test, subject);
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
    const ek_verdict known = ek_recall_verdict(context, &key);
    if (known != EK_UNTESTED)
        return known == EK_FAILED;
    const ekiln_status status = ek_pass_self_test(stream, source, test, subject);
    const bool fails = status == EKILN_BUILD_FAILED && !ek_is_inconclusive(stream, status);
    if (fails)
        ek_log(context, EKILN_LOG_WARNING, "the kernel %s failed its self-test: %s", source->name,
               ekiln_last_error());
    else
        stream->status = status;
    if (stream->status == EKILN_OK)
        ek_remember_verdict(context, &key, fails ? EK_FAILED : EK_PASSED);
    return fails;
}

ekiln_status ek_run_beside(ek_stream *payer, ek_stream *own, ekiln_status (*work)(void *user),
                           void *user)
{
    const double start = ek_now_ms();
    EK_TRY(ek_stream_create(own, payer->context, UINT64_MAX));
    memcpy(own->job, payer->job, sizeof own->job);
    const ekiln_status status = work(user);
    ek_stream_destroy(own);
    /* That stream has told the context of its own compiling. */
    payer->compile_ms += own->compile_ms;
    ek_stream_count_compiling(payer, ek_now_ms() - start - own->compile_ms);
    return status;
}
