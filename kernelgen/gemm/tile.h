/* A tile of a product, held in a group's registers and multiplied on FMAs or on matrix units. */
#ifndef KG_GEMM_TILE_H
#define KG_GEMM_TILE_H

#include "kernelgen/vendor/mma.h"

/* All are powers of two. */
typedef struct kg_tile {
    unsigned rows, columns;
    unsigned depth;     /* the terms of one step */
    unsigned item_rows; /* an item holds this many rows of 8 sums */
    unsigned slices;    /* sets of items that each take a share of the terms */
} kg_tile;

unsigned kg_tile_items(const kg_tile *tile);

/* Of one set of panels. */
size_t kg_tile_bytes(const kg_tile *tile, kg_type type);

/* Whether the instruction deals out its sums as a tile does. It must be one for doubles. */
bool kg_tile_takes(const kg_mma *mma);

/* RUN, as described below. */
unsigned kg_tile_run(const kg_profile *profile, kg_type type, const kg_mma *mma);

/* Needs `real`. Defines `panels`, `sum` and `multiply` for kg_accumulate, on `mma` unless that is
 * NULL. A panel has a line for each term. The items form a grid of DOWN x ACROSS, and take turns
 * along a line in runs of RUN entries, so that neighbours read different banks. own_row and
 * own_column say where an item's sums lie. */
void kg_define_tile(kg_source *source, const kg_profile *profile, const kg_tile *tile, kg_type type,
                    const kg_mma *mma);

#endif
