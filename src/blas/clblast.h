/* The only code that calls CLBlast. It takes one mirrored product at a time. */
#ifndef EK_BLAS_CLBLAST_H
#define EK_BLAS_CLBLAST_H

#include "src/blas/product.h"

/* False in a build without CLBlast. */
bool ek_clblast_serves(const ek_matrix *c);

size_t ek_clblast_scratch_bytes(const ek_matrix *c);

/* The side of a panel for which CLBlast takes another kernel than for small ones. */
size_t ek_clblast_large_panel(ek_stream *stream, kg_type type);

/* Leaves a * b in the lower blocks of c, in calls of about `call_operations` at most. */
void ek_clblast_lower_blocks(ek_blas *blas, const ek_product *product, double call_operations);

#endif
