/* Into the workspace of blocked Jacobi, and out of it. */
#include "kernelgen/gemm/reduction.h"
#include "kernelgen/lapack/jacobi/blocked.h"
#include "kernelgen/lapack/jacobi/rotation.h"

void kg_blocked_state(kg_source *source, const kg_profile *profile, const kg_blocked_spec *spec)
{
    kg_jacobi_numerics(source, profile, spec->task, spec->type);
    kg_jacobi_matrices(source);
    kg_code(source, CL(
        typedef struct {
            /* The bits of floats. Sweep s reads the one before it, raises off[s % 3] and clears the
             * next. */
            uint off[3];
            int exponent;
            real measure __attribute__((aligned(8))); /* NaN if the matrix is not finite */
        } state;
    ));
}

static void begin(kg_source *source, const kg_profile *profile, const kg_blocked_spec *spec,
                  const char *name)
{
    kg_begin_reduction(source, profile, name, spec->type);
    kg_blocked_state(source, profile, spec);
    kg_code(source, CL(
        /* In two levels, because a column may be very long. */
        INLINE real column_dot(matrix x, matrix y, uint col, uint rows, local real *scratch) {
            real total = 0;
            for (uint first = get_local_id(0); first < rows; first += 64 * GROUP) {
                real sum = 0;
                for (uint i = first; i < min(rows, first + 64 * GROUP); i += GROUP)
                    sum = fma(AT(x, i, col), AT(y, i, col), sum);
                total += sum;
            }
            return group_sum(total, scratch);
        }
    ));
    kg_define_text(source, "EACH_ENTRY(row, col, rows, columns)",
                   "for (uint col = 0; col < (columns); col++) for (uint row = get_local_id(0); "
                   "row < (rows); row += GROUP)");
}

void kg_blocked_begin(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, spec, "blocked_begin");
    kg_code(source, CL(
        KERNEL void blocked_begin(uint order, uint rows, MATRIX_PARAMETERS(g), MATRIX_PARAMETERS(v),
                                  global state *states, MATRIX_PARAMETERS(a)) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const uint index = get_group_id(0);
            const matrix a = MATRIX(a, index), g = MATRIX(g, index), v = MATRIX(v, index);
            real largest = 0;
            EACH_ENTRY (row, col, rows, order) {
                AT(g, row, col) = SYMMETRIC && col > row ? AT(a, col, row) : AT(a, row, col);
                largest = fmax(largest, magnitude(AT(g, row, col)));
            }
            /* V may lie where A does. */
            barrier(CLK_GLOBAL_MEM_FENCE);
            largest = group_max(largest, scratch);
            const scaling by = scaling_for(largest, (ulong)rows * order);
            EACH_ENTRY (row, col, rows, order)
                AT(g, row, col) = AT(g, row, col) * by.first * by.second;
            EACH_ENTRY (row, col, order, WITH_V && isfinite(largest) ? order : 0)
                AT(v, row, col) = row == col;

            real squares = 0, least = INFINITY;
            for (uint col = 0; col < order; col++) {
                const real own = column_dot(g, g, col, rows, scratch);
                squares += own;
                least = own > 0 ? fmin(least, own) : least;
            }
            const real measure =
                !SYMMETRIC ? vanishing_below(least) : squares > 0 ? rsqrt(squares) : 0;
            const state fresh = {{0, 0, 0}, by.exponent, isfinite(largest) ? measure : NAN};
            if (get_local_id(0) == 0)
                states[index] = fresh;
        }
    ));
}

void kg_blocked_finish(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, spec, "blocked_finish");
    kg_define(source, "COLUMN_REALS", KG_BLOCKED_COLUMN_REALS);
    kg_code(source, CL(
        KERNEL void blocked_finish(uint order, uint rows, MATRIX_PARAMETERS(g),
                                   MATRIX_PARAMETERS(v), global const state *states,
                                   global real *numbers, MATRIX_PARAMETERS(values),
                                   MATRIX_PARAMETERS(u), MATRIX_PARAMETERS(sorted_v),
                                   global int *statuses, ulong statuses_offset,
                                   ulong statuses_stride, real tolerance, uint sweeps) {
            local real scratch[GROUP];
            if (order == 0)
                return;
            const uint index = get_group_id(0), item = get_local_id(0);
            const matrix g = MATRIX(g, index), v = MATRIX(v, index), values = MATRIX(values, index);
            const matrix u = MATRIX(u, index), sorted_v = MATRIX(sorted_v, index);
            const state last = states[index];
            global real *keys = numbers + (ulong)index * COLUMN_REALS * order,
                        *v_scales = keys + order, *ranks = v_scales + order;

            real extreme = 0;
            for (uint col = 0; col < order; col++) {
                const real v_squares = WITH_V ? column_dot(v, v, col, order, scratch) : 1;
                const real pivot = column_dot(SYMMETRIC ? v : g, g, col, rows, scratch);
                const real key = SYMMETRIC              ? pivot / v_squares
                                 : pivot > last.measure ? sqrt(pivot / v_squares) : 0;
                extreme = fmax(extreme, fabs(key));
                if (item == 0) {
                    keys[col] = key;
                    v_scales[col] = rsqrt(v_squares);
                }
            }
            const bool finite = !isnan(last.measure) && isfinite(ldexp(extreme, -last.exponent));
            barrier(CLK_GLOBAL_MEM_FENCE);
            for (uint col = item; col < order; col += GROUP) {
                uint rank = 0;
                for (uint i = 0; i < order; i++)
                    rank += keys[i] == keys[col] ? i < col : (keys[i] < keys[col]) == SYMMETRIC;
                ranks[col] = rank;
                values.data[finite ? rank : col] = finite ? ldexp(keys[col], -last.exponent) : NAN;
            }
            barrier(CLK_GLOBAL_MEM_FENCE);

            EACH_ENTRY (row, col, rows, !SYMMETRIC && finite && u_data ? order : 0)
                AT(u, row, (uint)ranks[col]) = keys[col] > 0
                                               ? AT(g, row, col) * v_scales[col] / keys[col] : 0;
            /* V may lie where its sorted columns go, so it passes through G. */
            EACH_ENTRY (row, col, order, WITH_V && finite && sorted_v_data ? order : 0)
                AT(g, row, col) = AT(v, row, col) * v_scales[col];
            barrier(CLK_GLOBAL_MEM_FENCE);
            EACH_ENTRY (row, col, order, WITH_V && finite && sorted_v_data ? order : 0)
                AT(sorted_v, row, (uint)ranks[col]) = AT(g, row, col);
            /* PoCL 3.1 can send every item the first one's way through loops after the last
             * barrier. */
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item == 0 && statuses)
                statuses[statuses_offset + index * statuses_stride] =
                    !finite ? NOT_FINITE
                    : as_float(states[index].off[(sweeps - 1) % 3]) <= tolerance &&
                    !loses_entries(last.exponent, (ulong)rows * order) ? 0 : MISSED;
        }
    ));
}
