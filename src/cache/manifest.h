/* A manifest: a set of jobs, and its text. */
#ifndef EK_CACHE_MANIFEST_H
#define EK_CACHE_MANIFEST_H

#include "src/ops/spec.h"

#define EK_MANIFEST_HEADING "eigenkiln manifest 1"

enum {
    EK_LARGEST_MANIFEST = 16 << 20,
    EK_MOST_JOBS = 10000
};

typedef struct ek_listed_job {
    char *text;   /* as ek_job_print writes it */
    char *origin; /* the file and the line, for messages */
} ek_listed_job;

/* Starts zeroed. Free it even after a failure. */
typedef struct ek_manifest {
    ek_listed_job *jobs;
    size_t count;
} ek_manifest;

/* Both add the jobs that it lacks. */
ekiln_status ek_manifest_read(ek_manifest *manifest, const char *text, size_t size,
                              const char *name);
ekiln_status ek_manifest_add(ek_manifest *manifest, const char *job, const char *origin);

/* Whether it has the job, or the same with a larger batch. */
ekiln_status ek_manifest_covers(const ek_manifest *manifest, const char *job, bool *covers);

void ek_manifest_print(kg_source *text, const ek_manifest *manifest);
void ek_manifest_free(ek_manifest *manifest);

#endif
