/* The types that a caller's matrices may have. */
#ifndef KG_GEMM_ELEMENT_H
#define KG_GEMM_ELEMENT_H

#include "kernelgen/core/source.h"

/* In the order of ekiln_dtype. */
typedef enum kg_element {
    KG_ELEMENT_F32,
    KG_ELEMENT_F64,
    KG_ELEMENT_F16,
    KG_ELEMENT_BF16,
    KG_ELEMENTS
} kg_element;

/* OpenCL C's name for a type of the element's size. */
const char *kg_element_storage(kg_element element);

/* Needs `real`. Defines `stored`, and widen and narrow between the two. */
void kg_define_element(kg_source *source, kg_element element);

#endif
