#include "kernelgen/gemm/vectors.h"

#include "kernelgen/gemm/reduction.h"

static void begin_pieces(kg_source *source, const kg_vectors_spec *spec, const char *name)
{
    kg_begin(source, name, KG_VECTOR_PIECE / 2);
    kg_real(source, spec->type);
}

void kg_probes(kg_source *source, const kg_profile *profile, const void *spec)
{
    (void)profile;
    begin_pieces(source, spec, "probes");
    kg_code(source, CL(
        /* The finaliser of SplitMix64. */
        INLINE ulong mix_bits(ulong x) {
            x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ul;
            x = (x ^ x >> 27) * 0x94d049bb133111ebul;
            return x ^ x >> 31;
        }

        /* Box and Muller's transform. */
        INLINE float2 gaussians(ulong bits) {
            const float radius = sqrt(-2 * log(((float)(bits >> 40) + 1) * 0x1p-24f));
            const float angle = (float)(bits & 0xffffff) * 0x1p-23f;
            return radius * (float2)(cospi(angle), sinpi(angle));
        }

        KERNEL void probes(uint order, uint n, ulong seed, real size, uint is_gaussian,
                           global real2 *out, uint first) {
            if (order == 0)
                return;
            const uint pair = get_global_id(0), row = 2 * pair % n;
            const ulong bits = mix_bits(mix_bits(seed) + (pair + 1) * 0x9e3779b97f4a7c15ul);
            const float2 x = is_gaussian ? gaussians(bits)
                                         : (float2)(bits >> 63 ? 1 : -1, bits >> 31 & 1 ? 1 : -1);
            out[first * (n / 2) + pair] =
                (real2)(row < order ? size * x.x : 0, row + 1 < order ? size * x.y : 0);
        }
    ));
}

void kg_combine(kg_source *source, const kg_profile *profile, const void *spec)
{
    (void)profile;
    begin_pieces(source, spec, "combine");
    kg_define_type(source, "input", ((const kg_vectors_spec *)spec)->input_type);
    kg_code(source, CL(
        KERNEL void combine(uint order, uint n, global const input2 *in, uint in_first,
                            uint in_count, global const real *weights, real keep, global real2 *out,
                            uint out_first, uint out_count) {
            if (order == 0)
                return;
            const uint pairs = n / 2, j = (uint)get_global_id(0) / pairs;
            const uint pair = (uint)get_global_id(0) % pairs;
            global real2 *own = out + (out_first + j) * pairs + pair;
            real2 sum = 0;
            for (uint i = 0; i < in_count; i++) {
                const input2 x = in[(size_t)(in_first + i) * pairs + pair];
                sum += weights[i * out_count + j] * (real2)(x.x, x.y);
            }
            *own = keep == 0 ? sum : keep * *own + sum;
        }
    ));
}

void kg_gram(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin_reduction(source, profile, "gram", ((const kg_vectors_spec *)spec)->type);
    kg_code(source, CL(
        KERNEL void gram(uint order, uint n, global const real8 *left, uint left_first,
                         global const real8 *right, uint right_first, uint right_count,
                         global real *out) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const uint pair = get_group_id(0), length = n / 8;
            left += (left_first + pair / right_count) * length;
            right += (right_first + pair % right_count) * length;
            real8 sum = 0;
            for (uint i = get_local_id(0); i < length; i += GROUP)
                sum += left[i] * right[i];
            const real total = group_sum(sum8(sum), scratch);
            if (get_local_id(0) == 0)
                out[pair] = total;
        }
    ));
}

void kg_row_distances(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin_reduction(source, profile, "row_distances", ((const kg_vectors_spec *)spec)->type);
    kg_code(source, CL(
        KERNEL void row_distances(uint order, ulong leading, global const real *x, ulong x_offset,
                                  global const real *y, ulong y_offset, real weight,
                                  global const real *values, global real *out) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const uint row = get_group_id(0);
            const real w = values ? weight + values[row] : weight;
            real squares = 0;
            UNROLL4 for (uint i = get_local_id(0); i < order; i += GROUP) {
                const real other = y ? y[y_offset + row * leading + i] : i == row;
                const real rest = x[x_offset + row * leading + i] - w * other;
                squares += rest * rest;
            }
            squares = group_sum(squares, scratch);
            if (get_local_id(0) == 0)
                out[row] = squares;
        }
    ));
}

void kg_add_parts(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin(source, "add_parts", kg_group_size(profile, KG_VECTOR_PIECE));
    kg_define_type(source, "real", ((const kg_vectors_spec *)spec)->type);
    kg_define(source, "PIECE", KG_VECTOR_PIECE);
    kg_code(source, CL(
        KERNEL void add_parts(uint order, uint count, global const real *parts, ulong offset,
                              real beta, uint length, global real *c, ulong c_offset,
                              ulong leading) {
            const uint start = get_group_id(0) * PIECE, end = min(start + PIECE, order);
            for (uint at = start + get_local_id(0); at < end; at += GROUP) {
                global real *own = c + c_offset + at / length * leading + at % length;
                real total = beta == 0 ? 0 : beta * *own;
                for (uint first = 0; first < count; first += 16) {
                    real some = 0;
                    UNROLL for (uint i = 0; i < 16; i++)
                        some += first + i < count ? parts[offset + (ulong)(first + i) * order + at] : 0;
                    total += some;
                }
                *own = total;
            }
        }
    ));
}

void kg_lanczos(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin_reduction(source, profile, "lanczos", ((const kg_vectors_spec *)spec)->type);
    kg_code(source, CL(
        KERNEL void lanczos(uint order, uint n, uint step, global real8 *basis,
                            global real2 *coefficients) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const uint item = get_local_id(0), probes = get_num_groups(0), length = n / 8;
            const uint own = step * probes + get_group_id(0);
            global real8 *q = basis + (size_t)own * length, *next = q + probes * length;
            global const real8 *previous = step ? q - probes * length : q;
            const real last_beta = step ? coefficients[own - probes].y : 0;

            real8 sum = 0;
            for (uint i = item; i < length; i += GROUP)
                sum += q[i] * (next[i] - last_beta * previous[i]);
            const real alpha = group_sum(sum8(sum), scratch);

            sum = 0;
            for (uint i = item; i < length; i += GROUP) {
                const real8 rest = next[i] - last_beta * previous[i] - alpha * q[i];
                next[i] = rest;
                sum += rest * rest;
            }
            real beta = sqrt(group_sum(sum8(sum), scratch));

            /* Only rounding is left once the probe's Krylov space is exhausted. */
            beta = beta > 1e-6f * (fabs(alpha) + last_beta) ? beta : 0;
            const real normaliser = beta > 0 ? 1 / beta : 0;
            for (uint i = item; i < length; i += GROUP)
                next[i] *= normaliser;
            if (item == 0)
                coefficients[own] = (real2)(alpha, beta);
        }
    ));
}
