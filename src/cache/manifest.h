/* A manifest: a set of jobs, and its text. */
#ifndef EK_CACHE_MANIFEST_H
#define EK_CACHE_MANIFEST_H

#include "src/base/error.h"

#define EK_MANIFEST_HEADING "eigenkiln manifest 1"

enum {
    EK_LARGEST_MANIFEST = 16 << 20,
    EK_MOST_JOBS = 10000
};

typedef struct ek_listed_job {
    char *text;   /* as its reader wrote it */
    char *origin; /* the file and the line, for messages */
} ek_listed_job;

/* Starts zeroed. Free it even after a failure. */
typedef struct ek_manifest {
    ek_listed_job *jobs;
    size_t count;
} ek_manifest;

/* Takes a line in lower case, with one space between its words, and may cut it up. Appends the job
 * as the manifest is to keep it, or refuses it. */
typedef ekiln_status ek_job_reader(char *words, kg_source *text);

/* Both add the jobs that it lacks. */
ekiln_status ek_manifest_read(ek_manifest *manifest, const char *text, size_t size,
                              const char *name, ek_job_reader *reader);
ekiln_status ek_manifest_add(ek_manifest *manifest, const char *job, const char *origin);

void ek_manifest_print(kg_source *text, const ek_manifest *manifest);
void ek_manifest_free(ek_manifest *manifest);

#endif
