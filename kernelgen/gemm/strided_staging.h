/* How the general product's operands reach a tile's panels. */
#ifndef KG_GEMM_STRIDED_STAGING_H
#define KG_GEMM_STRIDED_STAGING_H

#include "kernelgen/core/source.h"

/* Defines `fetched`, fetch and stage for kg_accumulate. Needs the operands, the tile, WIDTH and
 * SPAN. An item fetches pieces of WIDTH entries along the operand's lines in memory. Where those
 * are rows, SPAN items share each, and staging transposes. It keeps its place by index or by
 * pointer. */
void kg_strided_staging(kg_source *source, bool by_index);

/* The same for a tile whose sides, depth and items are all 32, and that takes one step. Each item
 * fetches one entry of every line, and a symmetric operand's triangle is staged twice. */
void kg_one_step_staging(kg_source *source);

#endif
