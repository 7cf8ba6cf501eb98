/* The symm command's files, whose shapes must agree. */
#ifndef CLI_SYMM_OPERANDS_H
#define CLI_SYMM_OPERANDS_H

#include "range.h"

#include <eigenkiln/symm.h>

enum {
    A,
    B,
    C,
    OPERANDS
};

typedef struct symm_job {
    job common;
    const char *paths[OPERANDS];
    int triangle;
    bool symmetrize;
    double alpha, beta;
    ekiln_symm_options options;

    array arrays[OPERANDS];
    extent *addends; /* of each C, before the run */
    ekiln_status *statuses;
    cl_mem buffers[OPERANDS];
    ekiln_symm *plan;
    ekiln_symm_report report;
} symm_job;

static inline size_t batch_axes(const array *a)
{
    return a->rank > 2 ? a->rank - 2 : 0;
}

/* Reads them in the job's type, and sets the options' type and sizes. */
bool load_symm_operands(symm_job *s);

#endif
