/* Stands in for clblast.c in a build without CLBlast. Only the first function is ever called. */
#include "src/blas/clblast.h"

bool ek_clblast_serves(const ek_matrix *c)
{
    (void)c;
    return false;
}

size_t ek_clblast_scratch_bytes(const ek_matrix *c)
{
    (void)c;
    return 0;
}

size_t ek_clblast_large_panel(ek_stream *stream, kg_type type)
{
    (void)stream;
    (void)type;
    return 0;
}

void ek_clblast_lower_blocks(ek_blas *blas, const ek_product *product, double call_operations)
{
    (void)blas;
    (void)product;
    (void)call_operations;
}
