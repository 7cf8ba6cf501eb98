/* Making contexts. */
#ifndef EK_RUNTIME_OPEN_H
#define EK_RUNTIME_OPEN_H

#include "src/runtime/context.h"

/* A context like this one, with no programs and no verdicts, that its one user may alter. */
ekiln_status ek_context_fork(const ekiln_context *context, ekiln_context **fork);

/* Destroys the fork, whose compiling counts as the context's. */
void ek_context_join(ekiln_context *context, ekiln_context *fork);

#endif
