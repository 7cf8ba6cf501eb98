/* The kernels on packed operands. Those on matrix units also pack a strided product. */
#ifndef EK_BLAS_PACKED_H
#define EK_BLAS_PACKED_H

#include "src/blas/product.h"

extern const ek_product_kernel EK_PACKED_WGMMA, EK_PACKED_MMA, EK_PACKED_FMA, EK_PACKED_CLBLAST;

/* For a mirrored product: 0 if it has tiles for at most half of the compute units, 1 for up to all,
 * and else 2. Each may have its own variant. */
enum {
    EK_FILLINGS = 3
};
size_t ek_filling(const kg_profile *profile, const ek_product *product);

/* The most that such a product reserves. */
uint64_t ek_packing_bytes(const ek_blas *blas, const ek_product *product,
                          const ek_product_kernel *kernel);

/* Reserves that for a strided product. False, with the stream's status unchanged, if the device has
 * no room. */
bool ek_reserve_operands(ek_blas *blas, const ek_product *product);

/* to = scale * from, for a batch of strided real matrices. The scale is a power of two, and 1
 * unless `to` is split. */
void ek_pack_strided(ek_stream *stream, const ek_matrix *from, double scale, const ek_matrix *to);

#endif
