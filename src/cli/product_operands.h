/* The files of a command that multiplies. Their shapes must agree, as for NumPy's matmul. */
#ifndef CLI_PRODUCT_OPERANDS_H
#define CLI_PRODUCT_OPERANDS_H

#include "command.h"

enum {
    A,
    B,
    C,
    OPERANDS
};

typedef struct operands {
    const command *common;
    const char *paths[OPERANDS];
    bool a_is_square, a_is_right;

    array arrays[OPERANDS];
    ekiln_dtype dtype;
    size_t rows, columns, depth, batch;
} operands;

static inline size_t batch_axes(const array *a)
{
    return a->rank > 2 ? a->rank - 2 : 0;
}

/* Reads the files, and sets the type and the sizes. */
bool load_operands(operands *o);

/* Rounds them to that type. */
bool convert_operands(operands *o);

#endif
