/* What the kernels of packed_kernels.h share: their signature, and the way from sums to C. */
#ifndef KG_GEMM_EPILOGUE_H
#define KG_GEMM_EPILOGUE_H

#include "kernelgen/gemm/packed_kernels.h"

/* tile_row(tile) and tile_col(tile): where the tile of that name starts. */
void kg_define_tile_names(kg_source *source);

/* Defines those, `real`, the format's access, and PACKED_PARAMETERS. For tile number j, TILE(j) is
 * its name, A_AT(j) and B_AT(j) are where its operands start, and EPILOGUE(j) fills an `epilogue`.
 * With `wide`, tiles may be. */
void kg_epilogue(kg_source *source, const kg_profile *profile, const kg_packed_spec *spec,
                 bool wide);

/* finish_block, for an item that holds 8 x 8 sums. Only for KG_MIRRORED. */
void kg_epilogue_from_registers(kg_source *source);

/* finish_piece, for `items` that share 16 rows of sums in local memory, PITCH apart. */
void kg_epilogue_from_local(kg_source *source, const kg_packed_spec *spec, unsigned items,
                            unsigned columns);

#endif
