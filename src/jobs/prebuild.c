/* Compiling a manifest's kernels, and making a pack of them. */
#include "kernelgen/core/quirks.h"
#include "src/base/arguments.h"
#include "src/base/sized.h"
#include "src/cache/pack.h"
#include "src/jobs/selection.h"
#include "src/jobs/sweep.h"
#include "src/runtime/kernel.h"
#include "src/runtime/lane_test.h"
#include "src/runtime/lifetime.h"
#include "src/runtime/limits.h"
#include "src/runtime/program.h"
#include "src/runtime/stored_tuning.h"

#include <stdlib.h>
#include <string.h>

/* The part of the progress that finding the kernels and self-testing stand for. */
static const double TRACE_SHARE = 0.1;

typedef struct prebuild {
    ekiln_prebuild_options options;
    const ekiln_pack *jobs;
    bool packs;
    ek_stream stream;
    ek_trace *trace;
    ek_records records; /* of the context's target */
} prebuild;

static ekiln_status report(const prebuild *p, const char *step, double done)
{
    return ek_tell_progress(p->options.progress, p->options.progress_user, step, done);
}

static ekiln_status find_kernels(prebuild *p)
{
    ek_tuning tunings[EK_PREBUILT_TUNINGS];
    const size_t tuning_count = ek_tunings_to_prebuild(p->stream.context, tunings);
    const ek_key tuning_key = ek_tuning_key(p->stream.context);
    if (ek_is_tuned(tunings))
        ek_records_add(&p->records, EK_RECORD_TUNING, &tuning_key, tunings->text,
                       strlen(tunings->text));
    const ek_manifest *manifest = &p->jobs->manifest;
    for (size_t i = 0; i < manifest->count; i++) {
        const ek_listed_job *job = &manifest->jobs[i];
        const ek_key key = ek_key_of((const char *[]){job->text, NULL});
        EK_TRY(report(p, job->text, TRACE_SHARE * (double)i / (double)manifest->count));
        EK_TRY(ek_sweep_tuned(p->trace, job, tunings, tuning_count));
        ek_records_add(&p->records, EK_RECORD_JOB, &key, "", 0);
    }
    return EKILN_OK;
}

static ekiln_status build_kernel(prebuild *p, const ek_call *call, const kg_source *source,
                                 double done)
{
    ekiln_context *context = p->stream.context;
    if (source->failed)
        return EK_FAIL_HOST_MEMORY();
    EK_TRY(report(p, source->name, done));
    ek_launch(&p->stream, call);
    if (p->stream.status != EKILN_OK || !p->packs)
        return p->stream.status;
    const ek_key key = ek_context_key(context, source->text, source->options);
    size_t size = 0;
    /* Some drivers compile again to give a binary. */
    const double start = ek_now_ms();
    void *binary = ek_program_binary(context, &key, &size);
    ek_stream_count_compiling(&p->stream, ek_now_ms() - start);
    if (!binary)
        return EK_FAIL(EKILN_DRIVER_ERROR, "the driver gave no binary of the kernel %s",
                       source->name);
    ek_records_add(&p->records, EK_RECORD_PROGRAM, &key, binary, size);
    free(binary);
    return EKILN_OK;
}

static ekiln_status build_target(prebuild *p)
{
    ekiln_context *context = p->stream.context;
    ek_device device = context->device;
    device.profile = *p->stream.profile;
    ek_trace_destroy(p->trace);
    p->records.size = 0;
    if (!(p->trace = ek_trace_create(&device)))
        return EK_FAIL_HOST_MEMORY();
    const char *target[EK_TARGET_TEXTS];
    ek_context_target(context, target);
    ek_records_add_target(&p->records, target);
    ek_record_lane_verdict(context, &p->records);
    ek_limits_record(context, &p->records);
    p->trace->tester = context;
    p->trace->tested = p->stream.profile;
    p->trace->verdicts = &p->records;
    p->trace->context.log = context->log;
    p->trace->context.log_user = context->log_user;
    EK_TRY(find_kernels(p));
    for (size_t i = 0; i < p->trace->count; i++) {
        const ek_call *call = &p->trace->calls[i];
        const double done = TRACE_SHARE + (1 - TRACE_SHARE) * (double)i / (double)p->trace->count;
        kg_source source = {0};
        kg_generate(&source, call->generator, p->stream.profile, call->spec);
        const ekiln_status status = build_kernel(p, call, &source, done);
        kg_source_free(&source);
        EK_TRY(status);
    }
    return p->records.failed ? EK_FAIL_HOST_MEMORY() : EKILN_OK;
}

static ekiln_status fill_pack(const prebuild *p, ekiln_pack *pack)
{
    const ek_manifest *manifest = &p->jobs->manifest;
    for (size_t i = 0; i < manifest->count; i++)
        EK_TRY(ek_manifest_add(&pack->manifest, manifest->jobs[i].text, manifest->jobs[i].origin));
    EK_TRY(ek_pack_close_manifest(pack));
    ek_records_merge(&pack->records, (ek_records[]){p->records, p->jobs->records}, 2, EK_VERSION);
    return EKILN_OK;
}

static ekiln_status run(prebuild *p, ekiln_pack **built)
{
    const ekiln_context *context = p->stream.context;
    ekiln_status status = build_target(p);
    while (ek_stream_refit(&p->stream, status))
        status = build_target(p);
    EK_TRY(status);
    if (built) {
        ekiln_pack *pack = ek_pack_begin(p->jobs->name);
        return ek_pack_end(pack, pack ? fill_pack(p, pack) : EK_FAIL_HOST_MEMORY(), built);
    }
    return context->cache_has_failed ? EK_FAIL(EKILN_FILE_ERROR, "cannot write to the cache in %s",
                                               context->cache.directory)
                                     : EKILN_OK;
}

ekiln_status ekiln_prebuild(ekiln_context *context, const ekiln_pack *jobs,
                            const ekiln_prebuild_options *options, ekiln_pack **built)
{
    if (built)
        *built = NULL;
    prebuild p = {EKILN_PREBUILD_OPTIONS_INIT, jobs, built != NULL};
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_check_present(jobs, "jobs"));
    EK_TRY(ek_sized_read(&p.options, options, "options"));
    EK_TRY(ek_stream_create(&p.stream, context, 0));
    const ekiln_status status = run(&p, built);
    ek_trace_destroy(p.trace);
    ek_stream_destroy(&p.stream);
    free(p.records.bytes);
    return status;
}
