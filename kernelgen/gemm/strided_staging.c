#include "kernelgen/gemm/strided_staging.h"

static void define_pieces(kg_source *source)
{
    kg_define_text(source, "PIECES(side)", "((side) * DEPTH / WIDTH / GROUP)");
    kg_code(source, CL(
        typedef union {
            JOIN(element, WIDTH) whole;
            element parts[WIDTH];
        } piece;

        /* Steps before the term `until` only need to move `at` on. */
        typedef struct {
            position at;
            uint until;
            bool by_rows; /* the pieces lie along rows */
        } cursor;

        typedef struct {
            piece x[PIECES(ROWS)], y[PIECES(COLUMNS)];
            cursor in_x, in_y;
        } fetched;

        /* Piece i's line in the panel's part of memory, and its place along that. */
        INLINE uint2 piece_place(uint i, uint side, bool by_rows) {
            return by_rows ? (uint2)(i / SPAN % side, (i / (SPAN * side) * SPAN + i % SPAN) * WIDTH)
                           : (uint2)(i / (side / WIDTH), i % (side / WIDTH) * WIDTH);
        }

        INLINE ulong index_of(const operand *m, uint2 place) {
            return place.x * m->leading + place.y;
        }

    ));
}

static void define_fetch(kg_source *source)
{
    kg_code(source, CL(
        /* For a panel that is unaligned, or meets an edge or the diagonal. */
        INLINE void fetch_entries(piece *to, const operand *m, uint side, uint2 own, uint2 ends,
                                  bool by_rows) {
            UNROLL_ON_GPU for (uint i = 0; i < PIECES(side); i++) {
                const uint2 place = own + piece_place(i * GROUP, side, by_rows);
                const uint end = place.x < ends.x ? ends.y : 0;
                global const element *direct = m->at + index_of(m, place),
                                     *mirror = m->at + index_of(m, place.yx);
                UNROLL for (uint e = 0; e < WIDTH; e++) {
                    const bool mirrored = m->symmetric && m->along_terms == (place.y + e > place.x);
                    to[i].parts[e] = place.y + e < end
                                     ? *(mirrored ? mirror + e * m->leading : direct + e) : 0;
                }
            }
        }

        /* Sets the cursor for term k. If this step needs more care than that, it fetches too. */
        INLINE void aim(cursor *c, piece *to, const operand *m, uint side, uint k, uint depth) {
            const bool mirrored = m->symmetric && k >= m->first + side;
            const bool by_rows = m->along_terms != mirrored;
            const uint2 own = (by_rows ? (uint2)(m->first, k) : (uint2)(k, m->first)) +
                              piece_place(get_local_id(0), side, by_rows);
            const bool regular = ((size_t)m->at / sizeof(element) | m->leading) % WIDTH == 0 &&
                                 m->first + side <= m->count;
            c->at = FIRST_POSITION(m) + index_of(m, own);
            c->until = !regular ? 0
                       : (m->symmetric && !mirrored ? min(m->first, depth) : depth) / DEPTH * DEPTH;
            c->by_rows = by_rows;
            if (k >= c->until)
                fetch_entries(to, m, side, own,
                              by_rows ? (uint2)(m->count, depth) : (uint2)(depth, m->count),
                              by_rows);
        }

        INLINE void fetch_whole(piece *to, const operand *m, cursor *c, uint side) {
            UNROLL_ON_GPU for (uint i = 0; i < PIECES(side); i++)
                to[i].whole = ((global const piece *)(ORIGIN(m) + c->at +
                    index_of(m, piece_place(i * GROUP, side, c->by_rows))))->whole;
            c->at += c->by_rows ? DEPTH : DEPTH * m->leading;
        }

        INLINE void fetch(fetched *next, const operands *in, uint k) {
            if (k == 0)
                next->in_x.until = next->in_y.until = 0;
            if (k < min(next->in_x.until, next->in_y.until)) {
                fetch_whole(next->x, &in->x, &next->in_x, ROWS);
                fetch_whole(next->y, &in->y, &next->in_y, COLUMNS);
            } else if (k < in->depth || k == 0) {
                if (k >= next->in_x.until)
                    aim(&next->in_x, next->x, &in->x, ROWS, k, in->depth);
                if (k < next->in_x.until)
                    fetch_whole(next->x, &in->x, &next->in_x, ROWS);
                if (k >= next->in_y.until)
                    aim(&next->in_y, next->y, &in->y, COLUMNS, k, in->depth);
                if (k < next->in_y.until)
                    fetch_whole(next->y, &in->y, &next->in_y, COLUMNS);
            }
        }
    ));
}

static void define_stage(kg_source *source)
{
    kg_code(source, CL(
        INLINE void stage_pieces(local real *panel, const piece *from, uint side, bool by_rows) {
            const uint pitch = side + PADDING;
            const uint2 own = piece_place(get_local_id(0), side, by_rows);
            UNROLL_ON_GPU for (uint i = 0; i < PIECES(side); i++) {
                const uint2 place = piece_place(i * GROUP, side, by_rows);
                local real *along = panel + (own.x * pitch + own.y) + (place.x * pitch + place.y);
                local real *down = panel + (own.y * pitch + own.x) + (place.y * pitch + place.x);
                open_run runs[WIDTH / RUN];
                UNROLL for (int e = 0; e < WIDTH; e++) {
                    runs[e / RUN].parts[e % RUN] = widen(from[i].parts[e]);
                    if (by_rows)
                        down[e * pitch] = runs[e / RUN].parts[e % RUN];
                    else if ((e + 1) % RUN == 0)
                        ((local run *)along)[e / RUN] = runs[e / RUN].whole;
                }
            }
        }

        /* Each call has its own constants, so that its addresses are constants too. */
        INLINE void stage_panel(local real *panel, const piece *from, const cursor *c, uint side) {
            if (c->by_rows)
                stage_pieces(panel, from, side, true);
            else
                stage_pieces(panel, from, side, false);
        }

        INLINE void stage(local panels *to, fetched *next) {
            stage_panel((local real *)to->left, next->x, &next->in_x, ROWS);
            stage_panel((local real *)to->right, next->y, &next->in_y, COLUMNS);
        }
    ));
}

void kg_strided_staging(kg_source *source, bool by_index)
{
    kg_define_text(source, "position", by_index ? "ulong" : "global const element *");
    kg_define_text(source, "FIRST_POSITION(m)", by_index ? "0" : "(m)->at");
    kg_define_text(source, "ORIGIN(m)", by_index ? "(m)->at" : "0");
    define_pieces(source);
    define_fetch(source);
    define_stage(source);
}

void kg_one_step_staging(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            element x[GROUP], y[GROUP];
            const operands *in;
        } fetched;

        /* The lines whose entry at the item's place is in the stored triangle, or all, as bits. */
        INLINE uint stored_lines(const operand *m) {
            const uint item = get_local_id(0);
            return !m->symmetric ? ~0u : m->along_terms ? ~0u << item : ~0u >> (31 - item);
        }

        INLINE void fetch_lines(element *to, const operand *m, uint depth) {
            const uint item = get_local_id(0), rows = min(m->count - m->first, (uint)GROUP);
            const uint lines = m->along_terms ? rows : depth;
            const uint length = m->along_terms ? depth : rows;
            const uint wanted = item < length && lines > 0 ? stored_lines(m) & ~0u >> (32 - lines)
                                                           : 0;
            global const element *at = m->at + m->first * (m->along_terms ? m->leading : 1) + item;
            UNROLL_ON_GPU for (uint i = 0; i < GROUP; i++, at += m->leading)
                to[i] = wanted >> i & 1 ? *at : 0;
        }

        INLINE void fetch(fetched *next, const operands *in, uint k) {
            next->in = in;
            fetch_lines(next->x, &in->x, in->depth);
            fetch_lines(next->y, &in->y, in->depth);
        }

        INLINE void stage_lines(local real *panel, const element *from, const operand *m) {
            const uint item = get_local_id(0), pitch = GROUP + PADDING, wanted = stored_lines(m);
            if (m->symmetric || !m->along_terms) {
                UNROLL_ON_GPU for (uint i = 0; i < GROUP; i++)
                    if (wanted >> i & 1)
                        (panel + item)[i * pitch] = widen(from[i]);
            }
            if (m->symmetric || m->along_terms) {
                UNROLL_ON_GPU for (uint i = 0; i < GROUP; i++)
                    if (wanted >> i & 1)
                        (panel + item * pitch)[i] = widen(from[i]);
            }
        }

        INLINE void stage(local panels *to, fetched *next) {
            stage_lines((local real *)to->left, next->x, &next->in->x);
            stage_lines((local real *)to->right, next->y, &next->in->y);
        }
    ));
}
