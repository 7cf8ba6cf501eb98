#include "src/dense/dense.h"
#define W __attribute__((weak))
W ekiln_status ek_dense_create(ek_stream *s, const ek_dense_shape *h, ek_dense **d)
{
    (void)s;
    (void)h;
    (void)d;
    return EKILN_UNSUPPORTED;
}
W void ek_dense_destroy(ek_dense *d)
{
    (void)d;
}
W uint64_t ek_dense_bytes(const kg_profile *p, const ek_dense_shape *h)
{
    (void)p;
    (void)h;
    return 0;
}
W ekiln_status ek_dense_run(ek_dense *d, const ek_dense_job *j)
{
    (void)d;
    (void)j;
    return EKILN_UNSUPPORTED;
}
