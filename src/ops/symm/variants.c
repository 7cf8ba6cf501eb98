/* symm as a general product, and the choice of its kernel. */
#include "src/blas/engine.h"
#include "src/blas/general.h"
#include "src/ops/symm/plan.h"

_Static_assert((int)KG_ELEMENT_F32 == EKILN_F32 && (int)KG_ELEMENT_F64 == EKILN_F64 &&
                   (int)KG_ELEMENT_F16 == EKILN_F16 && (int)KG_ELEMENT_BF16 == EKILN_BF16,
               "a dtype is its element");

static ek_general as_general(const ekiln_symm *plan, const ek_symm_product *product)
{
    const ekiln_symm_options *options = &plan->options;
    const ek_matrix given = ek_matrix_of(&product->views[EK_SYMM_A], options->layout);
    const ek_matrix a = options->triangle == EKILN_LOWER ? given : ek_transposed(given);
    const ek_matrix b = ek_matrix_of(&product->views[EK_SYMM_B], options->layout);
    const bool left = options->side == EKILN_LEFT;
    return (ek_general){
        .element = ek_symm_narrows(plan) ? KG_ELEMENT_F32 : (kg_element)options->dtype,
        .rows = options->rows,
        .columns = options->columns,
        .depth = left ? options->rows : options->columns,
        .batch = product->batch,
        .x = left ? a : b,
        .y = left ? ek_transposed(b) : a,
        .c = ek_matrix_of(&product->views[EK_SYMM_C], options->layout),
        .form = left ? KG_X_SYMMETRIC : KG_Y_SYMMETRIC,
        .alpha = product->alpha,
        .beta = product->beta,
    };
}

/* Its generator is NULL if the device lacks the variant. */
static ek_tiling tiling_of(const ek_stream *stream, const ek_general *product,
                           ekiln_symm_variant variant)
{
    const kg_element element = product->element;
    const kg_profile *profile = stream->profile;
    const ek_tile_size size =
        ek_best_tile_size(stream->context, product, variant == EKILN_SYMM_MATRIX_UNITS);
    switch (variant) {
    case EKILN_SYMM_TILED:
        return ek_tiled(profile, element, size, false);
    case EKILN_SYMM_MATRIX_UNITS:
        if (!kg_general_mma(profile, element))
            return (ek_tiling){0};
        return ek_tiled(profile, element, size < EK_SMALL_TILE ? size : EK_SMALL_TILE, true);
    case EKILN_SYMM_THIN:
        return ek_tiled(profile, element, EK_THIN_TILE, false);
    case EKILN_SYMM_SUB_GROUP:
        return ek_shuffled(profile, product);
    default:
        return ek_plain(element);
    }
}

ekiln_status ek_symm_check_variant(const ekiln_symm *plan)
{
    const ekiln_symm_options *options = &plan->options;
    const ek_general product = as_general(plan, &(ek_symm_product){options->batch});
    if (tiling_of(&plan->stream, &product, options->variant).generator)
        return EKILN_OK;
    return EK_FAIL(EKILN_UNSUPPORTED, "the %s variant is not available for %s on %s",
                   ekiln_symm_variant_name(options->variant), ekiln_dtype_name(options->dtype),
                   plan->stream.context->device.info.name);
}

static ekiln_symm_variant best_variant(ek_stream *stream, const ek_general *product)
{
    const kg_profile *profile = stream->profile;
    if (product->depth <= 16 && profile->lanes)
        return EKILN_SYMM_SUB_GROUP;
    if (product->depth <= 8)
        return EKILN_SYMM_PLAIN;
    if (ek_is_thin(product))
        return EKILN_SYMM_THIN;
    if (product->depth <= 32)
        return EKILN_SYMM_TILED;
    return ek_takes_matrix_units(stream, product) ? EKILN_SYMM_MATRIX_UNITS : EKILN_SYMM_TILED;
}

static ekiln_symm_variant multiply(ekiln_symm *plan, const ek_symm_product *product)
{
    ek_stream *stream = &plan->stream;
    const ek_general general = as_general(plan, product);
    if (general.rows == 0 || general.columns == 0 || general.batch == 0 ||
        (general.alpha == 0 && general.beta == 1) || stream->status != EKILN_OK)
        return EKILN_SYMM_AUTO;
    ekiln_symm_variant variant = plan->options.variant;
    if (variant == EKILN_SYMM_AUTO)
        variant = best_variant(stream, &general);
    else if (variant == EKILN_SYMM_MATRIX_UNITS &&
             !ek_general_units_proven(stream, general.element))
        stream->status =
            EK_FAIL(EKILN_UNSUPPORTED, "the matrix-units variant failed its self-test on %s",
                    stream->context->device.info.name);
    ek_tiling tiling = tiling_of(stream, &general, variant);
    if (!tiling.generator) {
        variant = EKILN_SYMM_PLAIN;
        tiling = ek_plain(general.element);
    }
    ek_launch_general(stream, &general, &tiling);
    /* A survey only samples a range of sizes, and the choice of tile goes back and forth in one. */
    if (ek_stream_surveys(stream) && general.depth > 32 &&
        (variant == EKILN_SYMM_TILED || variant == EKILN_SYMM_MATRIX_UNITS)) {
        ek_rehearse_tiles(stream, general.element, variant == EKILN_SYMM_MATRIX_UNITS,
                          EK_SMALL_TILE);
        if (plan->options.variant == EKILN_SYMM_AUTO)
            ek_rehearse_tuned_tiles(stream, general.element);
    }
    return variant;
}

ekiln_symm_variant ek_symm_multiply(ekiln_symm *plan, const ek_symm_product *product)
{
    ekiln_symm_variant variant;
    do
        variant = multiply(plan, product);
    while (ek_stream_refit(&plan->stream, plan->stream.status));
    return variant;
}
