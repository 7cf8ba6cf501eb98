/* Adding jobs to a manifest file. */
#ifndef EK_CACHE_RECORDING_H
#define EK_CACHE_RECORDING_H

#include "src/cache/manifest.h"

/* Whether a listed job, which it may cut up, makes the new one needless. */
typedef bool ek_job_cover(char *listed, const void *user);

/* Appends the job unless the manifest covers it. A NULL job only checks that it could. */
ekiln_status ek_record_in(const char *path, const char *job, ek_job_cover *covers,
                          const void *user);

#endif
