#include "bench/bench.h"

void hadamard_table(const bench *b)
{
    (void)b;
}
