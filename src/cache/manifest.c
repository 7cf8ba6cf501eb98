#include "src/cache/manifest.h"

#include "src/base/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char UTF8_MARK[] = "\xef\xbb\xbf";
static const char ANY_HEADING[] = "eigenkiln manifest ";

ekiln_status ek_manifest_add(ek_manifest *manifest, const char *job, const char *origin)
{
    for (size_t i = 0; i < manifest->count; i++)
        if (strcmp(manifest->jobs[i].text, job) == 0)
            return EKILN_OK;
    if (manifest->count == EK_MOST_JOBS)
        return EK_FAIL(EKILN_FILE_ERROR, "a manifest may have %d jobs: join sizes into ranges",
                       EK_MOST_JOBS);
    ek_listed_job *grown = realloc(manifest->jobs, (manifest->count + 1) * sizeof *grown);
    if (!grown)
        return EK_FAIL_HOST_MEMORY();
    manifest->jobs = grown;
    ek_listed_job *added = &grown[manifest->count++];
    *added = (ek_listed_job){strdup(job), strdup(origin)};
    return added->text && added->origin ? EKILN_OK : EK_FAIL_HOST_MEMORY();
}

static bool joins(char c)
{
    return c == '=' || c == ',' || c == '.';
}

/* Drops the comment and spare space, and folds the case, whatever the locale. */
static ekiln_status tidy(const char *line, size_t length, char *words)
{
    size_t count = 0;
    bool apart = false;
    for (size_t i = 0; i < length && line[i] != '#'; i++) {
        const unsigned char c = (unsigned char)line[i];
        if (c == ' ' || c == '\t') {
            apart = count > 0;
            continue;
        }
        if (c < ' ' || c > '~')
            return EK_FAIL(EKILN_FILE_ERROR,
                           "the byte 0x%02x in column %zu is not printable ASCII. A manifest is "
                           "UTF-8 text, with other characters only in comments",
                           c, i + 1);
        if (apart && !joins(line[i]) && !joins(words[count - 1]))
            words[count++] = ' ';
        words[count++] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
        apart = false;
    }
    words[count] = 0;
    return EKILN_OK;
}

static ekiln_status read_line(ek_manifest *manifest, const char *line, size_t length, char *words,
                              const char *origin, ek_job_reader *reader)
{
    /* Files that were joined have a mark and a heading each. */
    const size_t mark = strlen(UTF8_MARK);
    const size_t skipped = length >= mark && memcmp(line, UTF8_MARK, mark) == 0 ? mark : 0;
    EK_TRY(tidy(line + skipped, length - skipped, words));
    if (!*words || strcmp(words, EK_MANIFEST_HEADING) == 0)
        return EKILN_OK;
    if (strncmp(words, ANY_HEADING, strlen(ANY_HEADING)) == 0)
        return EK_FAIL(EKILN_FILE_ERROR,
                       "the manifest's version is %.20s, and Eigenkiln %s reads version 1",
                       words + strlen(ANY_HEADING), ekiln_version());
    kg_source text = {0};
    ekiln_status status = reader(words, &text);
    if (status == EKILN_OK)
        status = text.failed ? EK_FAIL_HOST_MEMORY() : ek_manifest_add(manifest, text.text, origin);
    kg_source_free(&text);
    return status;
}

ekiln_status ek_manifest_read(ek_manifest *manifest, const char *text, size_t size,
                              const char *name, ek_job_reader *reader)
{
    if (size > EK_LARGEST_MANIFEST)
        return EK_FAIL(EKILN_FILE_ERROR, "%s: a manifest may have %d MiB", name,
                       EK_LARGEST_MANIFEST >> 20);
    char *words = malloc(size + 1);
    ekiln_status status = words ? EKILN_OK : EK_FAIL_HOST_MEMORY();
    for (size_t start = 0, number = 1; start < size && status == EKILN_OK; number++) {
        size_t end = start;
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;
        char origin[EK_PATH_BYTES];
        snprintf(origin, sizeof origin, "%s:%zu", name, number);
        status = read_line(manifest, text + start, end - start, words, origin, reader);
        if (status != EKILN_OK)
            ek_explain("%s: %s", origin, ekiln_last_error());
        start = end + 1 + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n');
    }
    free(words);
    return status;
}

void ek_manifest_print(kg_source *text, const ek_manifest *manifest)
{
    kg_print(text, EK_MANIFEST_HEADING "\n");
    for (size_t i = 0; i < manifest->count; i++)
        kg_print(text, "%s\n", manifest->jobs[i].text);
}

void ek_manifest_free(ek_manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        free(manifest->jobs[i].text);
        free(manifest->jobs[i].origin);
    }
    free(manifest->jobs);
    *manifest = (ek_manifest){0};
}
