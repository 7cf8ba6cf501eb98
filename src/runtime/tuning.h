/* What `eigenkiln tune` found on a device. It is plain data, whose bytes are stored as they are,
 * and zeros mean the defaults. A choice that the device cannot follow is passed over. */
#ifndef EK_RUNTIME_TUNING_H
#define EK_RUNTIME_TUNING_H

#include "kernelgen/gemm/packed.h"
#include "src/cache/entry.h"

#include <eigenkiln/eigenkiln.h>

/* src/product gives these their meanings. */
enum {
    EK_TUNED_METHODS = 4,
    EK_TUNED_ELEMENTS = 4,
    EK_SQUARE_TILES = 5,
    EK_TILE_CLASSES = 4 * EK_SQUARE_TILES,
    EK_BLOCK_CLASSES = 3
};

typedef struct ek_rung_tuning {
    uint32_t leader;                       /* 1 + the method to try first */
    uint32_t geometries[EK_BLOCK_CLASSES]; /* of the tiled method */
    uint32_t megaflops[EK_TUNED_METHODS];
} ek_rung_tuning;

typedef struct ek_tile_tuning {
    uint32_t size; /* 1 + the tile to take */
    uint32_t on_matrix_units;
} ek_tile_tuning;

typedef struct ek_tuning {
    ek_rung_tuning rungs[KG_STORAGES];
    ek_tile_tuning tiles[EK_TUNED_ELEMENTS][EK_TILE_CLASSES];
} ek_tuning;

bool ek_tunings_agree(const ek_tuning *a, const ek_tuning *b);

static inline bool ek_is_tuned(const ek_tuning *tuning)
{
    return !ek_tunings_agree(tuning, &(ek_tuning){0});
}

/* Packs and the cache keep a context's tuning under this key. */
ek_key ek_tuning_key(const ekiln_context *context);

/* Replaces `tuning` if the cache has a valid one. */
void ek_tuning_load(const ekiln_context *context, ek_tuning *tuning);

/* For a new context: that of its packs if any was built for it, and else the cache's. */
ek_tuning ek_tuning_find(const ekiln_context *context);

/* The tunings whose kernels a prebuild holds: the newest, and then the others that the context or
 * a later one could be left with. Returns how many there are. */
enum {
    EK_PREBUILT_TUNINGS = 3
};
size_t ek_tunings_to_prebuild(const ekiln_context *context, ek_tuning tunings[EK_PREBUILT_TUNINGS]);

#endif
