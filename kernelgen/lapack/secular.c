/* The merges of one level of divide and conquer, each `width` wide, with the vectors of Gu and
 * Eisenstat (1995). A merge has the secular equation
 *
 *     1 + sum of z^2 / gap(pole, root) = 0,
 *
 * where gap(a, b) is a - b for eigenvalues and a^2 - b^2 for singular values. A root is kept as the
 * nearer pole and the gap from it, so that its gap from every pole has a small relative error. The
 * structs match those of src/lapack/merge.h. After the `order` terms comes one for each merge, with
 * its number of terms and a bound on the sum of z^2. */
#include "kernelgen/lapack/common.h"

static void begin(kg_source *source, const kg_profile *profile, const char *name,
                  unsigned group_size, const void *spec)
{
    kg_dense_begin(source, profile, name, group_size, spec);
    kg_define_text(
        source, "MERGE_PARAMETERS",
        CL(
        uint order, uint width, uint squared, global const term *terms, global root *roots
    ));
    /* A group for each term, of which deflation has left only the first `count`. */
    kg_define_text(
        source, "FIND_TERM",
        CL(
        if (order == 0)
            return;
        const uint item = get_local_id(0), merge = get_group_id(0) / width;
        const uint own = get_group_id(0) % width;
        global const term *summary = terms + order + merge;
        const uint count = summary->pole;
        if (own >= count)
            return;
        terms += merge * width;
        roots += merge * width
    ));
    /* clang-format off */
    kg_code(source, CL(
        typedef struct { real pole, z, first, last;
        } term;

        typedef struct { real origin, shift, z, scale, first, last, missed;
        } root;

        INLINE real gap(real a, real b, uint squared) {
            return (a - b) * (squared ? a + b : 1);
        }
    ));
    /* clang-format on */
}

static unsigned team_size(const kg_profile *profile)
{
    return profile->is_cpu ? 16 : 32;
}

/* Each step keeps the nearer pole's term exact, and replaces the rest by a constant and one pole
 * that match two derivatives. It converges cubically, and bisects where it would leave the bracket.
 */
void kg_secular_roots(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, "secular_roots", team_size(profile), spec);
    kg_define(source, "TRUSTED_STEPS", 16);
    kg_define(source, "MOST_STEPS", 256);
    kg_code(source, CL(
        /* The factor that takes the shift to the model's root. All is in units of the shift. */
        INLINE real model_step(real rest, real slope, real bend, real near) {
            const real square = slope - rest * bend, linear = rest - square + near * bend;
            const real fixed = near * (1 + bend);
            const real radical = sqrt(fmax(linear * linear + 4 * square * fixed, (real)0));
            return linear > 0 ? 2 * fixed / (linear + radical) : (radical - linear) / (2 * square);
        }

        KERNEL void secular_roots(MERGE_PARAMETERS) {
            local real space[SUM_SPACE(4)];
            FIND_TERM;
            const bool outermost = own + 1 == count;
            real low = 0;
            real high = outermost ? summary->z
                                  : gap(terms[own + 1].pole, terms[own].pole, squared) / 2;
            real distance = high, side = 1;
            uint nearer = own, steps = 0;
            bool done;
            do {
                const real origin = terms[nearer].pole, shift = side * distance;
                real sums[4];
                sums[0] = sums[1] = sums[2] = sums[3] = 0;
                UNROLL4 for (uint i = item; i < count; i += GROUP) {
                    const real inverse = 1 / (gap(terms[i].pole, origin, squared) - shift);
                    const real value = i == nearer ? 0 : terms[i].z * terms[i].z * inverse;
                    const real ratio = shift * inverse;
                    sums[0] += value;
                    sums[1] += value * ratio;
                    sums[2] += value * ratio * ratio;
                    sums[3] += fabs(value);
                }
                sum_each(sums, 4, space);
                const real near = terms[nearer].z * terms[nearer].z / distance;
                const real unit = 1 / (1 + space[3] + near);
                const real rest = side * (1 + space[0]), excess = (rest - near) * unit;
                const bool crosses = steps == 0 && !outermost && excess < 0;
                low = excess < 0 && !crosses ? distance : low;
                high = excess < 0 ? high : distance;
                const real bend = space[1] != 0 ? space[2] / space[1] : 0;
                const real factor =
                    model_step(rest * unit, side * space[1] * unit, bend, near * unit);
                const real next = distance * factor;
                done = !crosses && (fabs(excess) <= 2 * EPSILON || fabs(factor - 1) <= EPSILON ||
                                    high - low <= 4 * EPSILON * high);
                const bool trusted =
                    next > low && next < high && (steps < TRUSTED_STEPS || steps % 2);
                const real middle = low == 0         ? high / 16
                                    : high > 2 * low ? sqrt(low) * sqrt(high)
                                                     : (low + high) / 2;
                distance = crosses ? distance : trusted ? next : done ? distance : middle;
                side = crosses ? -1 : side;
                nearer += crosses;
            } while (++steps < MOST_STEPS && !done);
            if (item == 0) {
                roots[own].origin = terms[nearer].pole;
                roots[own].shift = side * distance;
                roots[own].missed = !done;
            }
            END_TOGETHER;
        }
    ));
}

/* The z for which the computed roots are exact, after Gu and Eisenstat. Vectors made from it are
 * orthogonal however close the roots are. */
void kg_secular_weights(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, "secular_weights", team_size(profile), spec);
    kg_code(source, CL(
        KERNEL void secular_weights(MERGE_PARAMETERS) {
            local real products[GROUP];
            FIND_TERM;
            const real pole = terms[own].pole;
            real product = 1;
            UNROLL4 for (uint j = item; j < count; j += GROUP)
                product *= j == own ? 1
                                    : (gap(roots[j].origin, pole, squared) + roots[j].shift) /
                                          gap(terms[j].pole, pole, squared);
            products[item] = product;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item == 0) {
                UNROLL for (uint i = 1; i < GROUP; i++)
                    product *= products[i];
                roots[own].z =
                    sqrt(product * (gap(roots[own].origin, pole, squared) + roots[own].shift));
            }
            END_TOGETHER;
        }
    ));
}

/* The scale that makes z / gap(pole, root) a unit vector, and the first and last entries of the
 * merged vector, which are all that the next level needs. */
void kg_secular_norms(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, "secular_norms", team_size(profile), spec);
    kg_code(source, CL(
        KERNEL void secular_norms(MERGE_PARAMETERS) {
            local real space[SUM_SPACE(3)];
            FIND_TERM;
            const real origin = roots[own].origin, shift = roots[own].shift;
            real sums[3];
            sums[0] = sums[1] = sums[2] = 0;
            UNROLL4 for (uint i = item; i < count; i += GROUP) {
                const real entry =
                    roots[i].z * (shift / (gap(terms[i].pole, origin, squared) - shift));
                sums[0] += entry * entry;
                sums[1] += entry * terms[i].first;
                sums[2] += entry * terms[i].last;
            }
            sum_each(sums, 3, space);
            if (item == 0) {
                const real norm = sqrt(space[0]);
                roots[own].scale = shift / norm;
                roots[own].first = space[1] / norm;
                roots[own].last = space[2] / norm;
            }
            END_TOGETHER;
        }
    ));
}

/* The matrices that turn the halves' vectors into the merged ones, one under another. Sorting and
 * the rotations of deflation are part of them. A group writes a bundle of columns. */
void kg_secular_vectors(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, "secular_vectors", kg_dense_group(profile), spec);
    kg_code(source, CL(
        typedef struct {
            real pole, weight, rank, z;
            real origin, shift, from, to, scale[2], own[2];
        } mixing;

        KERNEL void secular_vectors(uint order, uint width, uint squared, uint left,
                                    global const mixing *mixes, ulong first_mix, global real *out,
                                    ulong leading) {
            if (order == 0)
                return;
            const uint groups_down = (order + GROUP - 1) / GROUP;
            const uint first = get_group_id(0) / groups_down * BUNDLE;
            const uint row = get_group_id(0) % groups_down * GROUP + get_local_id(0);
            const uint start = row / width * width;
            if (row >= order)
                return;
            mixes += first_mix;
            const real pole = mixes[row].pole, rank = mixes[row].rank, z = mixes[row].z;
            const real weight = mixes[row].weight * (left ? pole : 1);
            real entries[BUNDLE];
            UNROLL for (uint c = 0; c < BUNDLE; c++) {
                global const mixing *m = mixes + min(start + first + c, order - 1);
                const real of_root = weight != 0
                                     ? weight * (m->scale[left] /
                                                 (gap(pole, m->origin, squared) - m->shift)) : 0;
                const real of_cluster = rank >= m->from && rank < m->to ? z * m->scale[left] : 0;
                entries[c] =
                    (m->shift != 0 ? of_root : of_cluster) + (rank == m->to ? m->own[left] : 0);
            }
            UNROLL for (uint c = 0; c < BUNDLE; c++)
                if (first + c < width)
                    out[(first + c) * leading + row] = entries[c];
        }
    ));
}
