#include "src/blas/tiles.h"

#include <stdlib.h>

size_t ek_blocks_of(const ek_matrix *c)
{
    const size_t high = kg_pieces(c->rows, KG_BLOCK);
    return c->structure == EK_HERMITIAN ? high * (high + 1) / 2
                                        : high * kg_pieces(c->columns, KG_BLOCK);
}

/* Lists up to `wide_wanted` wide tiles, then narrow ones for the rest, and returns how many. */
static size_t list_tiles(const ek_matrix *c, size_t wide_wanted, cl_uint *tiles)
{
    const cl_uint high = (cl_uint)kg_pieces(c->rows, KG_BLOCK),
                  across = (cl_uint)kg_pieces(c->columns, KG_BLOCK);
    size_t count = 0;
    for (int listing_wide = 1; listing_wide >= 0; listing_wide--) {
        size_t wide_left = wide_wanted;
        for (cl_uint band = 0; band < high; band += EK_BAND_ROWS)
            for (cl_uint col = 0; col < across; col += 2)
                for (cl_uint row = band; row < band + EK_BAND_ROWS && row < high; row++) {
                    const cl_uint tile = row << 16 | col << 1;
                    const cl_uint last = c->structure == EK_HERMITIAN ? row : across - 1;
                    const bool wide = col < last && wide_left > 0;
                    wide_left -= wide;
                    if (col > last || wide != listing_wide)
                        continue;
                    tiles[count++] = tile | wide;
                    if (!wide && col < last)
                        tiles[count++] = tile + 2;
                }
    }
    return count;
}

const ek_tile_list *ek_tiles_for(ek_blas *blas, const ek_matrix *c, bool mixed)
{
    ek_tile_list *list =
        (c->structure == EK_HERMITIAN ? blas->lower_tiles : blas->all_tiles) + mixed;
    if (list->rows == kg_padded(c->rows) && list->columns == kg_padded(c->columns))
        return list;
    ek_stream *stream = blas->stream;
    const size_t blocks = ek_blocks_of(c), groups = ek_resident_groups(blas);
    cl_uint *tiles = calloc(blocks, sizeof *tiles);
    if (!tiles)
        ek_stream_check(stream, CL_OUT_OF_HOST_MEMORY, "list a product's tiles");
    /* A triangle always has narrow tiles, and the same groups would meet those of every item. */
    const size_t rounds = kg_pieces(blocks * (c->structure == EK_HERMITIAN ? 1 : c->batch), groups);
    list->count = tiles ? list_tiles(c, mixed ? rounds / 2 * groups : 0, tiles) : 0;
    ek_reserve_filled(stream, &list->buffer, blocks * sizeof *tiles, tiles);
    free(tiles);
    list->rows = stream->status == EKILN_OK ? kg_padded(c->rows) : 0;
    list->columns = kg_padded(c->columns);
    return list;
}
