/* The general product as its kernels take it, and the choice among them. */
#ifndef EK_BLAS_TILING_H
#define EK_BLAS_TILING_H

#include "kernelgen/gemm/strided.h"
#include "src/blas/matrix.h"

/* c = alpha * x * y' + beta * c, as kernelgen/gemm/strided.h describes it. Sizes are below 2^31. */
typedef struct ek_general {
    kg_element element;
    size_t rows, columns, depth, batch;
    ek_matrix x, y, c;
    unsigned form;
    double alpha, beta;
} ek_general;

typedef struct ek_tiling {
    kg_generator *generator; /* NULL if the device has no room for any such tile */
    kg_general_spec spec;
    kg_general_spec
        quarter; /* for a last round that would leave most of the device idle; or zeros */
} ek_tiling;

typedef enum ek_tile_size {
    EK_LARGE_TILE,
    EK_DEEP_MEDIUM_TILE, /* deep ones have more items, for products with few tiles */
    EK_MEDIUM_TILE,
    EK_DEEP_SMALL_TILE,
    EK_SMALL_TILE,
    EK_THIN_TILE,
    EK_ONE_STEP_TILE, /* for a symmetric matrix of order up to 32 */
    EK_TILE_SIZES
} ek_tile_size;

enum {
    EK_THIN_COLUMNS = 16 /* products with more do better in square tiles */
};

static inline bool ek_is_thin(const ek_general *product)
{
    const size_t fewer = product->rows < product->columns ? product->rows : product->columns;
    return fewer <= EK_THIN_COLUMNS && product->rows + product->columns - fewer > 32;
}

/* The square tile that suits the product. */
ek_tile_size ek_tile_size_for(const kg_profile *profile, const ek_general *product);

/* Of this size, or else the next that fits the device. The last two are always on FMAs. */
ek_tiling ek_tiled(const kg_profile *profile, kg_element element, ek_tile_size size,
                   bool on_matrix_units);
ek_tiling ek_shuffled(const kg_profile *profile, const ek_general *product);
ek_tiling ek_plain(kg_element element);

/* Only enqueues. */
void ek_launch_general(ek_stream *stream, const ek_general *product, const ek_tiling *tiling);

#endif
