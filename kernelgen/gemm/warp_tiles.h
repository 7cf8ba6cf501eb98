/* A square tile of a product on any matrix instruction. Each sub-group holds a block of the sums,
 * its warp tile, and reads its operands from panels with 128 bytes of each row. */
#ifndef KG_GEMM_WARP_TILES_H
#define KG_GEMM_WARP_TILES_H

#include "kernelgen/vendor/mma.h"

/* Sides are 32, 64 or 128. */
unsigned kg_warp_tile_items(unsigned side);
unsigned kg_warp_tile_columns(const kg_mma *mma, unsigned side);

/* Needs `real` and operands, a `fetched` and the two functions that kg_accumulate asks for, which
 * come after this. Defines the rest of what it asks for, and
 *
 *     stage_panel(panel, fragment rows[4], uint2 place, bool is_left)
 *                        stages chunk place.y of the rows staged_row(place.x, 0 to 3), where
 *                        place.x is below SIDE / 4
 *     warp_corner()      of a block of WARP_ROWS x WARP_COLUMNS
 *     put_sums(to, pitch, sums, top)    writes 16 rows of that block, from row `top`
 *
 * The chunks of a split row are heads and tails by turns. */
void kg_define_warp_tiles(kg_source *source, const kg_profile *profile, const kg_mma *mma,
                          unsigned side, bool split);

/* `fetched` and `stage`, for operands whose rows are contiguous. `fetch` must fill left[i] and
 * right[i] with chunk own_place().y of row staged_row(own_place().x, i). */
void kg_stage_packed_rows(kg_source *source);

/* kg_accumulate, in the form that suits warps. */
void kg_accumulate_warp_tiles(kg_source *source, const kg_profile *profile, unsigned side,
                              unsigned restart);

#endif
