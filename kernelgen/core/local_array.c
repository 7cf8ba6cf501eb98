#include "kernelgen/core/local_array.h"

void kg_local_array(kg_source *source, const kg_profile *profile, const void *spec)
{
    (void)spec;
    kg_begin(source, "local_array", 64);
    kg_define(source, "WORDS", profile->local_bytes / 5);
    kg_code(source, CL(
        KERNEL void local_array(uint order, global uint *out) {
            local uint words[WORDS];
            if (order == 0)
                return;
            words[out[get_local_id(0)] % WORDS] = order;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_local_id(0)] = words[order % WORDS];
        }
    ));
}
