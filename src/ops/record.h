/* Naming each plan's job, for messages and for the manifest that is being recorded. */
#ifndef EK_OPS_RECORD_H
#define EK_OPS_RECORD_H

#include "src/ops/spec.h"
#include "src/runtime/stream.h"

/* Fails only if the host is out of memory. A manifest that cannot be written is logged. */
ekiln_status ek_record_job(ek_stream *stream, const ek_job *job);

/* Appends the job unless the manifest covers it. NULL only checks that it could. */
ekiln_status ek_record_in(const char *path, const char *job);

#endif
