#include "src/blas/general.h"

#include "src/blas/engine.h"

#include <math.h>

/* With fewer, a tile's time goes into its ends more than its loop. */
enum {
    DEEP_TERMS = 128
};

static void launch_tiled(ek_stream *stream, const ek_general *product, ek_tile_size size,
                         bool on_matrix_units)
{
    ek_tiling tiling = ek_tiled(stream->profile, product->element, size, on_matrix_units);
    if (!tiling.generator)
        tiling = ek_plain(product->element);
    ek_launch_general(stream, product, &tiling);
}

static double covered_area(const ek_general *product, double side)
{
    return side * ceil((double)product->rows / side) * side * ceil((double)product->columns / side);
}

size_t ek_tile_class(const kg_profile *profile, const ek_general *product)
{
    const ek_tile_size size = ek_tile_size_for(profile, product);
    const bool ragged =
        size == EK_MEDIUM_TILE && covered_area(product, 64) > 1.3 * covered_area(product, 32);
    return EK_CLASS_KINDS * (size_t)size + (product->depth >= DEEP_TERMS ? EK_CLASS_DEEP : 0) +
           (ragged ? EK_CLASS_RAGGED : 0);
}

static ek_tile_tuning tuning_for(const ekiln_context *context, const ek_general *product)
{
    /* A symmetric matrix this small never meets matrix units, and was not among those timed. */
    const bool tiny = product->depth <= 32 && product->form & (KG_X_SYMMETRIC | KG_Y_SYMMETRIC);
    const size_t class = ek_tile_class(ek_context_profile(context), product);
    return class < EK_TILE_CLASSES && !tiny ? context->tuning.tiles[product->element][class]
                                            : (ek_tile_tuning)
    {
        0
    };
}

bool ek_takes_matrix_units(ek_stream *stream, const ek_general *product)
{
    const ek_tile_tuning tuned = tuning_for(stream->context, product);
    return (tuned.size ? tuned.on_matrix_units
                       : ek_general_units_lead(stream->profile, product->element)) &&
           ek_general_units_proven(stream, product->element);
}

ek_tile_size ek_best_tile_size(const ekiln_context *context, const ek_general *product,
                               bool on_matrix_units)
{
    const ek_tile_tuning tuned = tuning_for(context, product);
    return tuned.size && tuned.on_matrix_units == on_matrix_units
               ? (ek_tile_size)(tuned.size - 1)
               : ek_tile_size_for(ek_context_profile(context), product);
}

static void rehearse_tile(ek_stream *stream, kg_element element, ek_tile_size size,
                          bool on_matrix_units)
{
    /* With a round and one tile more, both the whole tiles and their quarters run. */
    const ek_general any = {element, 1, 1, 1, (size_t)stream->profile->compute_units + 1};
    launch_tiled(stream, &any, size, on_matrix_units);
}

void ek_rehearse_tiles(ek_stream *stream, kg_element element, bool on_matrix_units,
                       ek_tile_size last)
{
    for (ek_tile_size size = 0; size <= last; size++)
        rehearse_tile(stream, element, size, on_matrix_units);
}

void ek_rehearse_tuned_tiles(ek_stream *stream, kg_element element)
{
    const ek_tile_tuning *tiles = stream->context->tuning.tiles[element];
    for (const ek_tile_tuning *tuned = tiles; tuned < tiles + EK_TILE_CLASSES; tuned++)
        if (tuned->size && (!tuned->on_matrix_units || ek_general_units_proven(stream, element)))
            rehearse_tile(stream, element, (ek_tile_size)(tuned->size - 1), tuned->on_matrix_units);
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
    /* Real runs may have other sizes than a rehearsal. */
    if (stream->rehearsing) {
        ek_rehearse_tiles(stream, general.element,
                          ek_general_units_lead(stream->profile, general.element) &&
                              ek_general_units_proven(stream, general.element),
                          EK_THIN_TILE);
        ek_rehearse_tuned_tiles(stream, general.element);
    } else if (ek_is_thin(&general)) {
        launch_tiled(stream, &general, EK_THIN_TILE, false);
    } else {
        const bool on_matrix_units = ek_takes_matrix_units(stream, &general);
        launch_tiled(stream, &general,
                     ek_best_tile_size(stream->context, &general, on_matrix_units),
                     on_matrix_units);
    }
}
