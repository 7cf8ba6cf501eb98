/* symm as a function for other people's kernels. */
#ifndef KG_GEMM_SYMM_FUNCTION_H
#define KG_GEMM_SYMM_FUNCTION_H

#include "kernelgen/core/type.h"

/* Of row-major matrices. */
typedef struct kg_symm_function {
    const char *name;
    kg_type type;
    unsigned rows, columns;
    unsigned items;
    bool whole_group;
    bool left, lower;
    bool is_local[3]; /* A, B and C */
} kg_symm_function;

/* Returns the bytes of local memory that it needs as scratch. */
size_t kg_write_symm_function(kg_source *source, const kg_profile *profile,
                              const kg_symm_function *function);

#endif
