#include "src/product/general.h"

#include "src/product/engine.h"

static void launch_tiled(ek_stream *stream, const ek_general *product, ek_tile_size size,
                         bool on_matrix_units)
{
    ek_tiling tiling = ek_tiled(stream->profile, product->element, size, on_matrix_units);
    if (!tiling.generator)
        tiling = ek_plain(product->element);
    ek_launch_general(stream, product, &tiling);
}

void ek_multiply_general(ek_stream *stream, const ek_gemm *product)
{
    const ek_general general = {product->f64 ? KG_ELEMENT_F64 : KG_ELEMENT_F32,
                                product->rows,
                                product->columns,
                                product->depth,
                                product->batch,
                                product->a,
                                ek_transposed(product->b),
                                product->c,
                                product->lower ? KG_C_LOWER : 0,
                                product->alpha,
                                product->beta};
    const bool on_matrix_units = ek_general_units_lead(stream->profile, general.element) &&
                                 ek_general_units_proven(stream, general.element);
    /* Real runs may have other sizes than a rehearsal. */
    if (stream->rehearsing) {
        /* With a round and one tile more, both the whole tiles and their quarters run. */
        const ek_general any = {general.element, 1, 1, 1,
                                (size_t)stream->profile->compute_units + 1};
        for (ek_tile_size size = 0; size <= EK_THIN_TILE; size++)
            launch_tiled(stream, &any, size, on_matrix_units);
        return;
    }
    launch_tiled(stream, &general,
                 ek_is_thin(&general) ? EK_THIN_TILE : ek_tile_size_for(stream->profile, &general),
                 on_matrix_units);
}
