#include "kernelgen/spectral/jacobi_polar.h"

#include "kernelgen/lapack/jacobi/rotation.h"
#include "kernelgen/lapack/jacobi/team.h"

kg_jacobi_spec kg_polar_team(const kg_polar_spec *spec)
{
    return (kg_jacobi_spec){KG_SVD, spec->type, (unsigned)kg_most(spec->rows, spec->columns),
                            (unsigned)kg_least(spec->rows, spec->columns)};
}

unsigned kg_polar_matrices_per_group(const kg_profile *profile, const kg_polar_spec *spec)
{
    const kg_jacobi_spec team = kg_polar_team(spec);
    if (team.columns == 0 || team.rows > KG_MOST_POLAR_SIDE)
        return 0;
    const kg_team_geometry g = kg_team_geometry_for(profile, &team);
    return g.items == 1 ? g.teams : 0;
}

static void write_singular_vectors(kg_source *source)
{
    kg_code(source, CL(
        /* By falling value, with the padding last. */
        INLINE void sort_columns(column *c) {
            EACH (k, 2 * OWNED)
                c[k][PIVOT] = c[k][ORIGIN] < COLUMNS ? c[k][PIVOT] : -1;
            EACH (k, COLUMNS) EACH (j, 2 * OWNED) {
                const bool swaps = j > k && c[j][PIVOT] > c[k][PIVOT];
                EACH (i, PIVOT + 1) {
                    const real own = c[k][i];
                    c[k][i] = swaps ? c[j][i] : own;
                    c[j][i] = swaps ? own : c[j][i];
                }
            }
        }

        /* For a value of 0: what the earlier columns leave of their emptiest row's unit vector. */
        INLINE void complete(column *c, uint k) {
            real least = INFINITY;
            uint emptiest = 0;
            EACH (i, ROWS) {
                real squares = 0;
                EACH (j, COLUMNS)
                    squares += j < k ? c[j][i] * c[j][i] : 0;
                emptiest = squares < least ? i : emptiest;
                least = fmin(least, squares);
            }
            EACH (i, ROWS)
                c[k][i] = i == emptiest;
            EACH (j, COLUMNS) {
                const real overlap = j < k ? slice_dot(c[j], c[k], ROWS) : 0;
                EACH (i, ROWS)
                    c[k][i] -= overlap * c[j][i];
            }
            const real scale = rsqrt(slice_dot(c[k], c[k], ROWS));
            EACH (i, ROWS)
                c[k][i] *= scale;
        }
    ));
}

static void write_factors(kg_source *source)
{
    kg_code(source, CL(
        /* The caller's shape. UPRIGHT takes the indices of the one that Jacobi sees. */
        typedef real block[M][N];

        /* By the elimination of orientation.h. */
        INLINE bool is_reflection(block u) {
            block q;
            bool reflects = false;
            EACH (i, M) EACH (j, N)
                q[i][j] = u[i][j];
            EACH (k, COLUMNS) {
                reflects ^= q[k][k] < 0;
                const real inverse = rough_recip(q[k][k] + (q[k][k] < 0 ? -1 : 1));
                EACH (i, COLUMNS) EACH (j, COLUMNS)
                    q[i][j] -= i > k && j > k ? q[i][k] * inverse * q[k][j] : 0;
            }
            return reflects;
        }

        INLINE void combine_vectors(const column *c, real last_sign, block u) {
            EACH (i, ROWS) EACH (j, COLUMNS) {
                real sum = last_sign * c[COLUMNS - 1][i] * c[COLUMNS - 1][G_ROWS + j];
                EACH (k, COLUMNS - 1)
                    sum = fma(c[k][i], c[k][G_ROWS + j], sum);
                UPRIGHT(u, i, j) = sum;
            }
        }

        INLINE real symmetric_part(block u, block x, uint i, uint j) {
            real sum = 0;
            EACH (k, M)
                sum += u[k][min(i, j)] * x[k][max(i, j)] + u[k][max(i, j)] * x[k][min(i, j)];
            return sum / 2;
        }

        INLINE real orthogonality(block u) {
            real squares = 0;
            EACH (i, COLUMNS) EACH (j, COLUMNS) {
                real rest = -(real)(i == j);
                EACH (k, ROWS)
                    rest = fma(UPRIGHT(u, k, i), UPRIGHT(u, k, j), rest);
                squares += rest * rest;
            }
            return sqrt(squares / COLUMNS);
        }
    ));
}

static void write_storing(kg_source *source)
{
    kg_code(source, CL(
        /* Adjacent matrices go through local memory, so that adjacent items write adjacent entries.
         * `to` is the group's first matrix, and `count` says how many of the group's exist. */
        INLINE void store(const real *entries, uint rows, matrix to, ulong stride, uint count,
                          local real *staged) {
            const uint item = get_local_id(0), size = rows * N;
            const bool adjoin =
                GROUP > 1 && stride == size && (rows - 1) * to.down + (N - 1) * to.across < size;
            if (adjoin) {
                EACH (i, rows) EACH (j, N)
                    staged[item * size + i * (uint)to.down + j * (uint)to.across] = entries[i * N + j];
            } else if (item < count) {
                EACH (i, rows) EACH (j, N)
                    (&AT(to, i, j))[item * stride] = entries[i * N + j];
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            EACH (k, size)
                if (adjoin && k * GROUP + item < count * size)
                    to.data[k * GROUP + item] = staged[k * GROUP + item];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    ));
}

void kg_jacobi_polar(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_polar_spec *shape = spec;
    const kg_jacobi_spec team = kg_polar_team(shape);
    kg_team(source, profile, &team, "jacobi_polar");
    kg_team_sweeps(source);
    kg_jacobi_matrices(source);
    kg_define(source, "M", shape->rows);
    kg_define(source, "N", shape->columns);
    kg_define_text(source, "UPRIGHT(m, i, j)",
                   shape->rows < shape->columns ? "m[j][i]" : "m[i][j]");
    write_singular_vectors(source);
    write_factors(source);
    write_storing(source);
    kg_code(source, CL(
        KERNEL void jacobi_polar(uint order, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(u),
                                 MATRIX_PARAMETERS(h), global int *statuses, ulong statuses_offset,
                                 ulong statuses_stride, global real2 *errors, uint first,
                                 real tolerance, uint rotates) {
            JOIN_TEAM(t, COLUMNS);
            local real staged[GROUP * ROWS * N];
            if (order == 0)
                return;
            /* Spare items repeat the last matrix. */
            const uint lead = get_group_id(0) * GROUP, count = min(order - lead, (uint)GROUP);
            const uint index = min((uint)get_global_id(0), order - 1);
            const matrix a = MATRIX(a, index), u = MATRIX(u, lead), h = MATRIX(h, lead);

            block x, q;
            real largest = 0, squares = 0;
            EACH (i, M) EACH (j, N) {
                x[i][j] = AT(a, i, j);
                largest = fmax(largest, magnitude(x[i][j]));
            }
            const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
            const scaling down = scaling_by(-exponent), up = scaling_by(exponent);
            EACH (i, M) EACH (j, N) {
                x[i][j] = x[i][j] * down.first * down.second;
                squares += x[i][j] * x[i][j];
            }

            column c[2 * OWNED];
            EACH (k, 2 * OWNED) EACH (i, ROWS)
                c[k][i] = k < COLUMNS ? UPRIGHT(x, i, k % COLUMNS) : 0;
            const real measure = start(&t, c, scaling_by(TOP), isfinite(largest));
            diagonalise(&t, c, measure, 4 * EPSILON, 60);
            EACH (k, 2 * OWNED)
                normalise(&t, c[k], measure);
            sort_columns(c);
            EACH (k, COLUMNS)
                if (c[k][PIVOT] == 0)
                    complete(c, k);
            combine_vectors(c, 1, q);
            if (M == N && rotates)
                combine_vectors(c, is_reflection(q) ? -1 : 1, q);

            /* The residual is that of H as it is stored, which may underflow or overflow. */
            real stored[N][N], residual = 0;
            EACH (i, N) EACH (j, N)
                stored[i][j] = j < i ? stored[j][i]
                               : symmetric_part(q, x, i, j) * (h_data ? up.first : 1) * (h_data ? up.second : 1);
            EACH (i, M) EACH (j, N) {
                real rest = x[i][j];
                EACH (k, N)
                    rest -= q[i][k] * (h_data ? stored[k][j] * down.first * down.second : stored[k][j]);
                residual += rest * rest;
            }
            const real2 error = (real2)(squares == 0 ? 0 : sqrt(residual / squares), orthogonality(q));
            const bool meets = error.x <= tolerance && error.y <= tolerance &&
                               !(FLUSHES && exponent < LEAST_UNFLUSHED);

            const bool exists = get_local_id(0) < count;
            if (exists && statuses)
                statuses[statuses_offset + index * statuses_stride] =
                    !isfinite(error.x) ? NOT_FINITE : meets ? 0 : MISSED;
            if (exists && errors)
                errors[first + index] = error;
            EACH (i, M) EACH (j, N)
                q[i][j] = isfinite(largest) ? q[i][j] : NAN;
            store((real *)q, M, u, u_stride, count, staged);
            if (!h_data)
                return;
            EACH (i, N) EACH (j, N)
                stored[i][j] = isfinite(largest) ? stored[i][j] : NAN;
            store((real *)stored, N, h, h_stride, count, staged);
        }
    ));
}
