#include "src/ops/record.h"

#include "src/cache/manifest.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reading the file first keeps us from writing into one that is no manifest. */
static ekiln_status find_addition(const char *path, const char *text, size_t size, const char *job,
                                  kg_source *addition)
{
    ek_manifest manifest = {0};
    ekiln_status status = ek_manifest_read(&manifest, text, size, path);
    const size_t known = manifest.count;
    bool covered = !job;
    if (status == EKILN_OK && job)
        status = ek_manifest_covers(&manifest, job, &covered);
    if (status == EKILN_OK && !covered)
        status = ek_manifest_add(&manifest, job, path);
    kg_print(addition, "%s", size == 0 ? EK_MANIFEST_HEADING "\n" : "");
    if (manifest.count > known)
        kg_print(addition, "%s%s\n", size > 0 && text[size - 1] != '\n' ? "\n" : "", job);
    ek_manifest_free(&manifest);
    return status == EKILN_OK && addition->failed ? EK_FAIL_HOST_MEMORY() : status;
}

ekiln_status ek_record_in(const char *path, const char *job)
{
    size_t size = 0;
    char *text = ek_read_file(path, EK_LARGEST_MANIFEST, &size);
    if (!text && errno != ENOENT)
        return EK_FAIL(EKILN_FILE_ERROR, "cannot record in %s: %s", path, strerror(errno));
    kg_source addition = {0};
    ekiln_status status = find_addition(path, text, text ? size : 0, job, &addition);
    if (status != EKILN_OK)
        ek_explain("cannot record in %s", ekiln_last_error());
    /* Processes that race may repeat a line, which readers allow. */
    else if (!ek_append_file(path, addition.text, addition.length))
        status = EK_FAIL(EKILN_FILE_ERROR, "cannot record in %s: %s", path, strerror(errno));
    kg_source_free(&addition);
    free(text);
    return status;
}

ekiln_status ek_record_job(ek_stream *stream, const ek_job *job)
{
    ekiln_context *context = stream->context;
    kg_source text = {0};
    ek_job_print(&text, job);
    const ekiln_status status = text.failed ? EK_FAIL_HOST_MEMORY() : EKILN_OK;
    if (status == EKILN_OK) {
        snprintf(stream->job, sizeof stream->job, "%s", text.text);
        if (*context->record && ek_record_in(context->record, text.text) != EKILN_OK &&
            !atomic_exchange(&context->record_has_failed, true))
            ek_log(context, EKILN_LOG_WARNING, "%s", ekiln_last_error());
    }
    kg_source_free(&text);
    return status;
}
