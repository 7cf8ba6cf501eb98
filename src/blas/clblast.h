/* The only code that calls CLBlast. */
#ifndef EK_BLAS_CLBLAST_H
#define EK_BLAS_CLBLAST_H

#include "src/blas/multiply.h"

/* False in a build without CLBlast. */
bool ek_clblast_serves(size_t order, kg_storage storage);

size_t ek_clblast_scratch_bytes(size_t order, kg_storage storage);

/* The side of a panel for which CLBlast takes another kernel than for small ones. */
size_t ek_clblast_large_panel(ek_stream *stream, kg_storage storage);

/* Leaves a * b in the lower blocks of c, in calls of about `call_operations` at most. */
void ek_clblast_lower_blocks(ek_multiplier *multiplier, const ek_product *product,
                             double call_operations);

#endif
