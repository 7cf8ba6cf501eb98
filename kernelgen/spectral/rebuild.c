#include "kernelgen/spectral/rebuild.h"

#include "kernelgen/gemm/reduction.h"

void kg_weigh_vectors(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin(source, "weigh_vectors", kg_group_size(profile, profile->is_cpu ? 16 : 256));
    kg_define_type(source, "real", ((const kg_rebuild_spec *)spec)->type);
    kg_code(source, CL(
        KERNEL void weigh_vectors(uint order, uint n, uint first, global const real *values,
                                  real shift, global const real *vectors, global real *out) {
            const ulong row = first + get_group_id(0);
            for (uint i = get_local_id(0); i < order; i += GROUP)
                out[row * n + i] = (values[row] + shift) * vectors[row * n + i];
        }
    ));
}

void kg_rebuild_error(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin_reduction(source, profile, "rebuild_error", ((const kg_rebuild_spec *)spec)->type);
    kg_code(source, CL(
        KERNEL void rebuild_error(uint order, uint n, uint first, global const real *values,
                                  real side, real doubt, global const real *rest,
                                  global real *out) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const ulong row = first + get_group_id(0);
            const real reach = side * values[row] + doubt;
            real squares = 0;
            for (uint i = get_local_id(0); i < order; i += GROUP) {
                const real other = side * values[i] + doubt;
                const real share = other > 0 ? 1 : reach / (reach - other);
                const real entry = share * (rest[row * n + i] -
                                            (i == row && side * values[i] <= 0 ? values[i] : 0));
                squares += (other > 0 ? 1 : 2) * entry * entry;
            }
            squares = group_sum(squares, scratch);
            if (get_local_id(0) == 0)
                out[get_group_id(0)] = squares;
        }
    ));
}
