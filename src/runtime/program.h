/* Compiled programs, kept for the life of their context. */
#ifndef EK_PROGRAM_H
#define EK_PROGRAM_H

#include "src/runtime/context.h"

/* Makes a new kernel object, compiling only if the context has not seen this text. */
ekiln_status ek_program_kernel(ekiln_context *context, const kg_source *source, cl_kernel *kernel);

void ek_programs_free(ekiln_context *context);

#endif
