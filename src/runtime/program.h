/* Compiled programs, kept for the life of their context, and in its cache. */
#ifndef EK_RUNTIME_PROGRAM_H
#define EK_RUNTIME_PROGRAM_H

#include "src/runtime/context.h"

/* Makes a new kernel object, compiling only what the context, its packs and its cache lack. */
ekiln_status ek_program_kernel(ekiln_context *context, const kg_source *source, cl_kernel *kernel);

/* Puts a newly compiled program in the cache. Call it after a launch, which some drivers need
 * before they finish compiling. */
void ek_program_keep(ekiln_context *context, const kg_source *source);

/* Of a program that the context has. The caller frees it. NULL on failure. */
void *ek_program_binary(ekiln_context *context, const ek_key *key, size_t *size);

void ek_programs_free(ekiln_context *context);

#endif
