/* What all product kernels share: their signature, and the way from sums to C. */
#ifndef KG_GEMM_EPILOGUE_H
#define KG_GEMM_EPILOGUE_H

#include "kernelgen/gemm/storage.h"

/* Defines `real`, the storage's access, PRODUCT_PARAMETERS, and EPILOGUE to fill an `epilogue`. */
void kg_epilogue(kg_source *source, const kg_profile *profile, kg_storage storage);

/* finish_block, for an item that holds 8 x 8 sums. */
void kg_epilogue_from_registers(kg_source *source);

/* finish_piece, for `items` that share 16 rows of sums in local memory, PITCH apart. */
void kg_epilogue_from_local(kg_source *source, unsigned items, unsigned columns);

#endif
