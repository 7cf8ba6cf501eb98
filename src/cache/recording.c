#include "src/cache/recording.h"

#include "src/base/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Every job has a size. That is enough to keep us from writing into a file that is no manifest. */
static ekiln_status read_any_job(char *words, kg_source *text)
{
    const size_t name = strspn(words, "abcdefghijklmnopqrstuvwxyz-");
    if (name == 0 || words[name] != ' ' || !strchr(words, '='))
        return EK_FAIL(EKILN_FILE_ERROR, "\"%.40s\" is not a job", words);
    kg_print(text, "%s", words);
    return EKILN_OK;
}

static ekiln_status append(const char *path, const char *text, size_t size, const char *job)
{
    kg_source addition = {0};
    kg_print(&addition, "%s", size == 0 ? EK_MANIFEST_HEADING "\n" : "");
    if (job)
        kg_print(&addition, "%s%s\n", size > 0 && text[size - 1] != '\n' ? "\n" : "", job);
    /* Processes that race may repeat a line, which readers allow. */
    const ekiln_status status = addition.failed ? EK_FAIL_HOST_MEMORY()
                                : ek_append_file(path, addition.text, addition.length)
                                    ? EKILN_OK
                                    : EK_FAIL(EKILN_FILE_ERROR, "%s: %s", path, strerror(errno));
    kg_source_free(&addition);
    return status;
}

ekiln_status ek_record_in(const char *path, const char *job, ek_job_cover *covers, const void *user)
{
    size_t size = 0;
    char *text = ek_read_file(path, EK_LARGEST_MANIFEST, &size);
    if (!text && errno != ENOENT)
        return EK_FAIL(EKILN_FILE_ERROR, "cannot record in %s: %s", path, strerror(errno));
    size = text ? size : 0;
    ek_manifest manifest = {0};
    ekiln_status status = ek_manifest_read(&manifest, text, size, path, read_any_job);
    for (size_t i = 0; i < manifest.count && job && status == EKILN_OK; i++)
        job = covers(manifest.jobs[i].text, user) ? NULL : job;
    /* This refuses one job too many. */
    if (job && status == EKILN_OK)
        status = ek_manifest_add(&manifest, job, path);
    if (status == EKILN_OK)
        status = append(path, text, size, job);
    ek_manifest_free(&manifest);
    free(text);
    return status == EKILN_OK ? status : EK_FAIL(status, "cannot record in %s", ekiln_last_error());
}
