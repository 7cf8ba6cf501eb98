#include "bench/bench.h"

void symm_table(const bench *b)
{
    (void)b;
}
