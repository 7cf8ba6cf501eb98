/* Takes the place of clblast.c in a build without CLBlast. */
#include "src/blas/clblast.h"

bool ek_clblast_serves(size_t order, kg_storage storage)
{
    (void)order;
    (void)storage;
    return false;
}

size_t ek_clblast_scratch_bytes(size_t order, kg_storage storage)
{
    (void)order;
    (void)storage;
    return 0;
}

size_t ek_clblast_large_panel(ek_stream *stream, kg_storage storage)
{
    (void)stream;
    (void)storage;
    return 0;
}

void ek_clblast_lower_blocks(ek_multiplier *multiplier, const ek_product *product,
                             double call_operations)
{
    (void)product;
    (void)call_operations;
    multiplier->stream->status = EK_FAIL(EKILN_UNSUPPORTED, "this build has no CLBlast");
}
