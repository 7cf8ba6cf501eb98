#include "bench/bench.h"

void dense_table(const bench *b)
{
    (void)b;
}
