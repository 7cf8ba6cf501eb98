/* Packing a strided operand, which may lie either way and may be symmetric (Goto and van de Geijn,
 * "Anatomy of high-performance matrix multiplication", 2008). Both kernels take a kg_format. */
#ifndef KG_GEMM_PACK_H
#define KG_GEMM_PACK_H

#include "kernelgen/gemm/packed_kernels.h"

enum {
    KG_PACK_ROWS = 64, /* and as many columns, for each group of kg_pack */
    KG_SCALED_ROWS = 8 /* for each group of kg_row_exponents */
};

/* Without the exponents of its rows, a split operand has one for all. Packed items lie end to end.
 */
kg_generator kg_pack;

/* For a split operand: the exponent that kg_pack takes out of each row, to suit it to f16. */
kg_generator kg_row_exponents;

#endif
