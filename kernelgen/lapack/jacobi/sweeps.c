#include "kernelgen/lapack/jacobi/team.h"

static void write_start(kg_source *source)
{
    kg_code(source, CL(
        /* Pairs outside the ring take the last positions. */
        INLINE uint first_position(const team *t, uint k) {
            const uint pair = t->place * OWNED + k % OWNED;
            if (PAIRS_VARY && pair >= pair_count(t))
                return 2 * pair + k / OWNED;
            return k / OWNED * pair_count(t) + t->place * OWNED + k % OWNED;
        }

        INLINE real slice_dot(const real *a, const real *b, uint count) {
            real sums[4] = {0, 0, 0, 0};
            EACH (i, count / 4) EACH (j, 4)
                sums[j] = fma(a[4 * i + j], b[4 * i + j], sums[j]);
            EACH (j, count % 4)
                sums[j] = fma(a[count / 4 * 4 + j], b[count / 4 * 4 + j], sums[j]);
            return count < 4 ? sums[0] + sums[1] + sums[2]
                             : (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }

        /* The real part of an entry of V' G, or of G' G. */
        INLINE real coupling(team *t, const real *x, const real *y) {
            return slices_sum(t, slice_dot(x + (SYMMETRIC ? G_ROWS : 0), y, G_ROWS));
        }

        INLINE real imaginary_coupling(team *t, const real *x, const real *y) {
            const real *left = x + (SYMMETRIC ? G_ROWS : 0);
            real plus = 0, minus = 0;
            EACH (i, G_ROWS / 2) {
                plus = fma(left[2 * i], y[2 * i + 1], plus);
                minus = fma(left[2 * i + 1], y[2 * i], minus);
            }
            return slices_sum(t, plus - minus);
        }

        INLINE real largest_entry(team *t, const column *c, real largest) {
            EACH (k, 2 * OWNED) EACH (i, G_ROWS)
                largest = fmax(largest, magnitude(c[k][i]));
            return team_max(t, largest);
        }

        /* Takes columns whose G rows hold A, which it scales, or clears if it is not usable.
         * Returns the measure for sweep_after. */
        INLINE real start(team *t, column *c, scaling by, bool usable) {
            real squares = 0, least = INFINITY;
            EACH (k, 2 * OWNED) {
                EACH (i, G_ROWS)
                    c[k][i] = usable ? c[k][i] * by.first * by.second : 0;
                EACH (i, V_ROWS)
                    c[k][G_ROWS + i] = t->slice * V_ROWS + i == PARTS * first_position(t, k);
                EACH (i, HEIGHT - PIVOT)
                    c[k][PIVOT + i] = i == 1 ? first_position(t, k) : 0;
                const real own = slice_dot(c[k], c[k], G_ROWS);
                const real whole = SYMMETRIC ? 0 : slices_sum(t, own);
                squares += own;
                least = whole > 0 ? fmin(least, whole) : least;
            }
            if (!SYMMETRIC)
                return vanishing_below(-team_max(t, -least));
            squares = team_sum(t, squares);
            return squares > 0 ? rsqrt(squares) : 0;
        }
    ));
}

static void write_rotation(kg_source *source)
{
    kg_code(source, CL(
        /* The swap and the phase are part of the rotation's matrix, so the swap costs nothing for
         * each row. */
        INLINE void rotate_pair(real *x, real *y, rotation turn, cplx phase, bool swaps) {
            const real xx = swaps ? turn.s : turn.c, xy = swaps ? turn.c : -turn.s;
            const real yx = swaps ? turn.c : turn.s, yy = swaps ? -turn.s : turn.c;
            EACH (i, IS_COMPLEX ? 0 : PIVOT) {
                const real old = x[i];
                x[i] = fma(xx, old, xy * y[i]);
                y[i] = fma(yy, y[i], yx * old);
            }
            const cplx to_x = xy * phase, to_y = yy * phase;
            EACH (i, IS_COMPLEX ? PIVOT / 2 : 0) {
                const real a = x[2 * i], b = x[2 * i + 1], c = y[2 * i], d = y[2 * i + 1];
                x[2 * i] = fma(xx, a, fma(to_x.x, c, -to_x.y * d));
                x[2 * i + 1] = fma(xx, b, fma(to_x.x, d, to_x.y * c));
                y[2 * i] = fma(to_y.x, c, fma(-to_y.y, d, yx * a));
                y[2 * i + 1] = fma(to_y.x, d, fma(to_y.y, c, yx * b));
            }
            const real origin = x[ORIGIN];
            x[ORIGIN] = swaps ? y[ORIGIN] : origin;
            y[ORIGIN] = swaps ? origin : y[ORIGIN];
            x[PIVOT] = swaps ? turn.beta : turn.alpha;
            y[PIVOT] = swaps ? turn.alpha : turn.beta;
        }

        /* A pair that does not turn keeps its phase, and so its bits. */
        INLINE void turn_pair(team *t, real *x, real *y, sweep *now, bool swaps) {
            real gamma = coupling(t, x, y);
            cplx phase = (cplx)(1, 0);
            if (IS_COMPLEX) {
                const cplx whole = (cplx)(gamma, imaginary_coupling(t, x, y));
                phase = phase_to_undo(whole);
                gamma = cplx_times(whole, phase).x;
            }
            const rotation turn = rotation_for(x[PIVOT], y[PIVOT], gamma, now);
            rotate_pair(x, y, turn, turn.s == 0 ? (cplx)(1, 0) : phase, swaps);
        }
    ));
}

void kg_team_sweeps(kg_source *source)
{
    write_start(source);
    write_rotation(source);
    kg_code(source, CL(
        /* An item that has all of a few columns leaves them in place, and skips an odd order's
         * spare one. Longer columns would make Intel's compiler spill. */
        INLINE void turn_all_pairs(team *t, column *c, sweep *now) {
            if (RING == 1 && G_ROWS <= 4) {
                EACH (j, COLUMNS) EACH (k, COLUMNS)
                    if (j < k)
                        turn_pair(t, c[j], c[k], now, false);
                return;
            }
            _Pragma("unroll 1") for (uint round = 0; round < 2 * pair_count(t) - 1; round++) {
                EACH (k, turning_pairs(t))
                    turn_pair(t, c[k], c[OWNED + k], now, t->place * OWNED + k == round / 2);
                pass_on(t, c + OWNED);
            }
        }

        /* Returns whether it converged. A team that has turns no further while it waits for the
         * others, so that its result does not depend on them. */
        INLINE bool diagonalise(team *t, column *c, real measure, real tolerance, uint max_sweeps) {
            bool done = false, all_done = false;
            real off = 0;
            for (uint count = 0; count < max_sweeps && !all_done; count++) {
                sweep now = sweep_after(off, measure, column_count(t));
                now.negligible = done ? INFINITY : now.negligible;
                EACH (k, 2 * OWNED)
                    c[k][PIVOT] = coupling(t, c[k], c[k]);
                turn_all_pairs(t, c, &now);
                /* What a sweep leaves is about its largest entry times its widest turn. */
                off = team_max(t, now.off);
                const real sine = team_max(t, now.sine);
                done = done || off <= tolerance || 4 * off * fmax(off, sine) <= tolerance;
                all_done = every_team(t, done);
            }
            return done;
        }

        /* Makes G and V unit vectors, and the pivot their value. Rotations stretch the two
         * alike. */
        INLINE void normalise(team *t, real *c, real measure) {
            const real v_squares = WITH_V ? slices_sum(t, slice_dot(c + G_ROWS, c + G_ROWS, V_ROWS))
                                          : 1;
            const real pivot = coupling(t, c, c), v_scale = rsqrt(v_squares);
            const bool vanishes = SYMMETRIC || pivot <= measure;
            const real g_scale = vanishes ? 0 : rsqrt(pivot);
            c[PIVOT] = SYMMETRIC ? pivot / v_squares : vanishes ? 0 : sqrt(pivot / v_squares);
            EACH (i, PIVOT)
                c[i] *= i < G_ROWS ? g_scale : v_scale;
        }

        /* The value of each column, at its first position. */
        INLINE local const real *post_values(team *t, const column *c) {
            local real *board = next_board(t);
            EACH (k, 2 * OWNED)
                if (t->exists && t->slice == 0)
                    board[(uint)c[k][ORIGIN]] = c[k][ORIGIN] < column_count(t) ? c[k][PIVOT] : 0;
            team_barrier();
            return board;
        }
    ));
}
