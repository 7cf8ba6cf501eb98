/* The table of operations. */
#ifndef EK_OPS_TABLE_H
#define EK_OPS_TABLE_H

#include "src/ops/operation.h"

/* Up to a NULL. */
extern const ek_operation *const EK_OPERATIONS[];

/* ek_spec_parse, for the operation that the job's first word names. */
ekiln_status ek_parse_job(char *words, const ek_operation **operation, ek_spec *spec);

#endif
