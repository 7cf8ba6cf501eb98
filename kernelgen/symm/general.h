/* Kernels for C = alpha * A * B + beta * C on matrices of any size, where C is row-major. */
#ifndef KG_GENERAL_H
#define KG_GENERAL_H

#include "kernelgen/source.h"

typedef struct kg_general_spec {
    unsigned f64;
    unsigned side; /* of a group's tile of C */
} kg_general_spec;

kg_generator kg_tiled_general;

#endif
