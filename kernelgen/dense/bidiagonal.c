/* Bidiagonalisation, in two launches and one pass over the matrix for each column. Within a panel
 * the matrix is a - panel twin', where `twin` is row-major. Step k appends the left reflector u and
 * its y to these, and then x and the right reflector v.
 *
 * Products take the tails of column k and row k before those are normalised. So each kernel can
 * leave the other its dot products, as a row of PANEL_TERMS for each group: the terms so far times
 * the tail, and in the last place the tail's squares. */
#include "kernelgen/dense/common.h"

static void define_passes(kg_source *source)
{
    kg_code(source, CL(
        INLINE void multiply_down(global const real *a, uint order, uint columns, ulong leading, uint k,
                                  uint left, real *sums) {
            UNROLL for (uint c = 0; c < BUNDLE; c++)
                sums[c] = 0;
            for (uint row = (k & ~31u) + 4 * get_local_id(0); row < order; row += 4 * GROUP) {
                const real4 tail = rows_from(load4(a + k * leading + row), row, k + 1);
                real4 block[BUNDLE];
                UNROLL for (uint c = 0; c < BUNDLE; c++)
                    block[c] = load4(a + clamp(left + c, k, columns - 1) * leading + row);
                UNROLL for (uint c = 0; c < BUNDLE; c++)
                    sums[c] = add_dot(sums[c], block[c], tail);
            }
        }

        INLINE void multiply_across(global const real *a, uint order, uint columns, ulong leading, uint k,
                                    uint left, local const real *tail, bool adds, global real *out) {
            for (uint row = (k & ~31u) + 4 * get_local_id(0); row < order; row += 4 * GROUP) {
                real4 total = adds ? load4(out + row) : 0;
                UNROLL for (uint c = 0; c < BUNDLE; c++)
                    total += tail[c] * load4(a + clamp(left + c, k, columns - 1) * leading + row);
                store4(total, out + row);
            }
        }
    ));
}

/* Reflects column k. A group takes a bundle of columns at a time: it finds their entries of row k,
 * then multiplies them by those while they are still in the cache, into its own row of `parts`.
 *
 * PoCL 3.1 miscompiles this kernel if any path avoids its barriers. So an idle launch runs through
 * it and touches nothing, and there is always a first round. */
void kg_bidiagonal_pass(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_dense_begin(source, "bidiagonal_pass", kg_dense_wide_group(profile), spec);
    kg_define_text(source, "SHARES", "(PANEL_TERMS / BUNDLE)");
    define_passes(source);
    kg_code(source, CL(
        KERNEL void bidiagonal_pass(uint order, uint columns, global real *a, ulong leading, uint k,
                                    global const real *panel, global real *twin, global real *parts,
                                    global real *dot_parts, uint column_groups, global reflector *reflectors) {
            local real space[SUM_SPACE(BUNDLE)], dots[GROUP], head_terms[PANEL_TERMS];
            local real tile[BUNDLE][PANEL_TERMS + SHARES], tail[BUNDLE];
            local real2 shares[PANEL_TERMS];
            const uint item = get_local_id(0), group = get_group_id(0), groups = get_num_groups(0);
            const uint terms = k % PANEL * 2, first = (k + 1) / BUNDLE + group;
            const uint rounds = ((columns + BUNDLE - 1) / BUNDLE + groups - 1 - first) / groups;
            const real head = load_if(order, a + k * leading + k), head_term = load_if(item < terms, panel + item * leading + k);
            sum_parts(dot_parts, column_groups, dots);
            if (item < PANEL_TERMS)
                head_terms[item] = head_term;
            const reflector r = reflector_for(head, dots[PANEL_TERMS - 1]);
            if (group == 0 && item == 0 && order)
                keep(r, reflectors, k);
            barrier(CLK_LOCAL_MEM_FENCE);

            real dot = 0;
            uint round = 0;
            do {
                /* Every other step runs backwards, and so begins with what is still in the cache. */
                const uint left = (first + (k % 2 && rounds ? rounds - 1 - round : round) * groups) * BUNDLE;
                const uint helped = left + item / SHARES, mine = left + item;
                const bool owns = item < BUNDLE && mine > k && mine < columns;
                real entry = load_if(owns, a + mine * leading + k), loaded[BUNDLE], sums[BUNDLE];
                UNROLL for (uint i = 0; i < BUNDLE; i++) {
                    const uint term = item % SHARES + i * SHARES;
                    loaded[i] = load_if(item < PANEL_TERMS && term < terms && helped > k && helped < columns,
                                        twin + (ulong)helped * PANEL_TERMS + term);
                }
                multiply_down(a, order, columns, leading, k, left, sums);
                if (item < PANEL_TERMS) {
                    real2 share = 0;
                    UNROLL for (uint i = 0; i < BUNDLE; i++) {
                        const uint term = item % SHARES + i * SHARES;
                        tile[item / SHARES][term] = loaded[i];
                        share += loaded[i] * (real2)(head_terms[term], dots[term]);
                    }
                    shares[item] = share;
                }
                sum_each(sums, BUNDLE, space);
    ));
    kg_code(source, CL(
                if (item < BUNDLE) {
                    real2 pending = 0;
                    UNROLL for (uint i = 0; i < SHARES; i++)
                        pending += shares[item * SHARES + i];
                    entry -= pending.x;
                    const real y = owns ? r.tau * (entry + r.scale * (space[item] - pending.y)) : 0;
                    tile[item][terms] = y;
                    tile[item][PANEL_TERMS - 1] = tail[item] = mine > k + 1 ? entry - y : 0;
                    if (owns)
                        vstore2((real2)(y, entry - y), 0, twin + (ulong)mine * PANEL_TERMS + terms);
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                multiply_across(a, order, columns, leading, k, left, tail, round > 0, parts + group * leading);
                if (item < PANEL_TERMS) {
                    UNROLL for (uint c = 0; c < BUNDLE; c++)
                        dot += tile[c][item] * tail[c];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            } while (++round < rounds);
            if (item < PANEL_TERMS && order)
                dot_parts[((order + PANEL_ROWS - 1) / PANEL_ROWS + group) * PANEL_TERMS + item] = dot;
        }
    ));
}

/* Reflects row k = head - 1, which the pass left in `twin`, and brings column `head` up to date.
 * Leaves u and v in the matrix. With a head of 0 it only sums the first column's squares. */
void kg_bidiagonal_column(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_dense_begin(source, "bidiagonal_column", kg_dense_wide_group(profile), spec);
    kg_define_text(source, "SLICES", "(GROUP / PANEL_ROWS)");
    kg_code(source, CL(
        KERNEL void bidiagonal_column(uint order, uint columns, global real *a, ulong leading, uint head,
                                      global real *panel, global real *twin, global const real *parts,
                                      global real *dot_parts, uint pass_groups, global reflector *reflectors) {
            local real dots[GROUP], tile[PANEL_TERMS][PANEL_ROWS + 1], tail[PANEL_ROWS];
            local real2 shares[GROUP];
            if (order == 0)
                return;
            const uint item = get_local_id(0), slice = item / PANEL_ROWS, place = item % PANEL_ROWS;
            const uint row = (head / PANEL_ROWS + get_group_id(0)) * PANEL_ROWS + place;
            const uint k = head - 1, terms = head ? k % PANEL * 2 : 0;
            const bool inside = row >= head && row < order, leads = inside && slice == 0;
            const bool reflects = head > 0 && head < columns;
            global const real *head_terms = twin + (ulong)head * PANEL_TERMS;
            global real *own_term = twin + (ulong)row * PANEL_TERMS + terms + 1;

            const real u = head ? reflectors[k].scale * load_if(leads, a + k * leading + row) : 0;
            const real head_y = load_if(reflects, head_terms + terms), first = load_if(reflects, head_terms + terms + 1);
            const real across = load_if(leads && reflects && row > head && row < columns, own_term);
            real2 share = (real2)(load_if(leads && head < columns, a + head * leading + row), 0);
            real mine[PANEL_TERMS / SLICES], heads[PANEL_TERMS / SLICES];
            UNROLL for (uint i = 0; i < PANEL_TERMS / SLICES; i++) {
                const uint term = slice + i * SLICES;
                mine[i] = load_if(inside && term < terms, panel + term * leading + row);
                heads[i] = load_if(reflects && term < terms, head_terms + term);
            }
            for (uint part = slice; part < pass_groups; part += 9 * SLICES) {
                real loaded[9];
                UNROLL for (uint i = 0; i < 9; i++)
                    loaded[i] = load_if(inside && part + i * SLICES < pass_groups, parts + (part + i * SLICES) * leading + row);
                UNROLL for (uint i = 0; i < 9; i++)
                    share.y += loaded[i];
            }
            sum_parts(dot_parts + (order + PANEL_ROWS - 1) / PANEL_ROWS * PANEL_TERMS, pass_groups, dots);
            UNROLL for (uint i = 0; i < PANEL_TERMS / SLICES; i++) {
                tile[slice + i * SLICES][place] = mine[i];
                share -= mine[i] * (real2)(heads[i], dots[slice + i * SLICES]);
            }
            shares[item] = share;
            const reflector r = reflector_for(first, dots[PANEL_TERMS - 1]);
            barrier(CLK_LOCAL_MEM_FENCE);
    ));
    kg_code(source, CL(
            if (slice == 0) {
                UNROLL for (uint i = PANEL_ROWS; i < GROUP; i += PANEL_ROWS)
                    share += shares[item + i];
                share -= u * (real2)(head_y, dots[terms]);
                const real x = r.tau * (share.x + r.scale * share.y), next = share.x - x;
                tile[terms][place] = u;
                tile[terms + 1][place] = x;
                tile[PANEL_TERMS - 1][place] = tail[place] = row > head ? next : 0;
                if (inside && head > 0)
                    a[k * leading + row] = panel[terms * leading + row] = u;
                if (inside && reflects) {
                    panel[(terms + 1) * leading + row] = x;
                    a[head * leading + row] = next;
                }
                if (reflects && row > head && row < columns)
                    a[row * leading + k] = *own_term = r.scale * across;
                if (reflects && row == head)
                    keep(r, reflectors + columns, k);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < PANEL_TERMS) {
                real dot = 0;
                UNROLL for (uint i = 0; i < PANEL_ROWS; i++)
                    dot += tile[item][i] * tail[i];
                dot_parts[get_group_id(0) * PANEL_TERMS + item] = dot;
            }
            END_TOGETHER;
        }
    ));
}
