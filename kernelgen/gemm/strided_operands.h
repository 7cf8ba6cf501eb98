/* What the kernels of strided_kernels.h share: their signature, and access to their matrices. */
#ifndef KG_GEMM_STRIDED_OPERANDS_H
#define KG_GEMM_STRIDED_OPERANDS_H

#include "kernelgen/gemm/strided_kernels.h"

/* Begins the kernel. Defines `real`, the element's access, STRIDED_PARAMETERS, and OPERANDS,
 * which fills `operands` for the `place` that locate gave a tile. */
void kg_begin_strided(kg_source *source, const kg_strided_spec *spec, const char *name,
                      unsigned group_size);

#endif
