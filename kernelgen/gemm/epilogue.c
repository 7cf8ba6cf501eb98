#include "kernelgen/gemm/epilogue.h"

#include "kernelgen/core/prelude.h"

/* `rows` and `columns` are the padded sides of C, and `n` is the padded depth. */
static void define_packed_result(kg_source *source, const kg_packed_spec *spec)
{
    const bool is_paired = spec->epilogue == KG_PAIRED;
    kg_print(source, "#define PACKED_PARAMETERS %s %s, %s\n",
             "uint order, uint n, global const stored *a, global const stored *b,",
             is_paired ? "global stored *transpose" : "global const stored *d",
             CL(
        global stored *c, uint rows, uint columns, real alpha, real beta, real gamma,
        global const uint *tiles, uint tile_count, uint first_tile, uint end_tile
    ));
    kg_print(
        source,
        "#define ITEM_AT(j, r, c) ((size_t)((j) / tile_count) * r * c * %u / sizeof(stored))\n",
        (unsigned)kg_entry_bytes(spec->format));
    /* Wider types are always square, and have no registers to spare. */
    const bool is_square = kg_bytes(spec->format.type) > 2;
    kg_define_text(source, "C_ROWS", is_square ? "n" : "rows");
    kg_define_text(source, "C_COLUMNS", is_paired ? "columns" : "C_ROWS");
    kg_define_text(source, "A_AT(j)", "ITEM_AT(j, C_ROWS, n)");
    kg_define_text(source, "B_AT(j)", "ITEM_AT(j, C_COLUMNS, n)");
    kg_define_text(source, "C_AT(j)", "ITEM_AT(j, C_ROWS, C_COLUMNS)");
    kg_define_text(source, "TILE(j)", "tiles[(j) % tile_count]");
}

static void define_paired(kg_source *source)
{
    kg_define_text(source, "EPILOGUE(j)",
                   "{rows, columns, c + C_AT(j), transpose + C_AT(j), alpha}");
    kg_code(source, CL(
        typedef struct {
            uint rows, columns;
            global stored *c, *transpose;
            real alpha;
        } epilogue;
    ));
}

static void define_mirrored(kg_source *source, kg_format format)
{
    kg_define_text(source, "EPILOGUE(j)",
                   format.is_compact
                       ? "{2 * order, 2 * n, d, c, alpha, beta, gamma}"
                       : "{order, C_COLUMNS, d + C_AT(j), c + C_AT(j), alpha, beta, gamma}");
    kg_code(source, CL(
        typedef struct {
            uint order, n;
            global const stored *d;
            global stored *c;
            real alpha, beta, gamma;
        } epilogue;

        INLINE real8 addend(const epilogue *e, uint row, uint col) {
            return e->beta == 0 ? (real8)(0) : load8(e->d, e->n, row, col);
        }

        /* The explicit fma makes an entry and its mirror image round alike. */
        INLINE void finish8(const epilogue *e, uint row, uint col, real8 sums, real8 added) {
            real8 value = fma((real8)(e->alpha), sums, e->beta * added);
            if (row / 8 == col / 8 && row < e->order)
                value += only_lane(row % 8, e->gamma);
            store8(e->c, e->n, row, col, value);
        }
    ));
}

/* Tiles go down bands of rows, so that those that run together share their operands in the cache.
 * After `wide_count` of them, each is cut in two, which evens out the last round. */
static void define_full(kg_source *source, const kg_packed_spec *spec, bool wide)
{
    const kg_format format = spec->format;
    const bool is_listed = spec->epilogue == KG_LOWER;
    kg_define_element(source, kg_unpacked_type(format));
    kg_unpacked_access(source, format);
    kg_define(source, "WIDE", wide);
    kg_define(source, "SCALED", format.storage == KG_SPLIT);
    kg_define(source, "BAND", 16);
    kg_print(source, "#define PACKED_PARAMETERS %s %s, uint first_tile, uint end_tile\n",
             CL(
        uint order, uint n, global const stored *a, global const stored *b, uint rows, uint columns,
        global element *c, ulong c_offset, ulong c_leading, real alpha, real beta,
        global const int *a_exponents, global const int *b_exponents,
    ),
                 is_listed ? "global const uint *tiles" : "uint wide_count");
    kg_define_text(source, "A_AT(j)", "0");
    kg_define_text(source, "B_AT(j)", "0");
    kg_define_text(source, "TILE(j)",
                   is_listed ? "tiles[j]" : "tile_at(j, rows, columns, wide_count)");
    kg_define_text(
        source, "EPILOGUE(j)",
        "{rows, columns, c + c_offset, c_leading, alpha, beta, a_exponents, b_exponents}");
    kg_code(source, CL(
        typedef struct {
            uint rows, columns;
            global element *c;
            ulong leading;
            real alpha, beta;
            global const int *a_exponents, *b_exponents;
        } epilogue;

        INLINE uint tile_at(uint j, uint rows, uint columns, uint wide_count) {
            const bool halved = WIDE && j >= wide_count;
            const uint number = halved ? wide_count + (j - wide_count) / 2 : j;
            const uint high = (rows + 127) / 128, across = (columns - 1) / (128 << WIDE) + 1;
            const uint top = number / across / BAND * BAND, in_band = number - top * across;
            const uint band = min(high - top, (uint)BAND);
            const uint col = (in_band / band << WIDE) + (halved ? (j - wide_count) % 2 : 0);
            return (top + in_band % band) << 16 | col << 1 | (WIDE && !halved);
        }

        INLINE void finish1(const epilogue *e, uint row, uint col, real sum) {
            global element *at = e->c + row * e->leading + col;
            if (SCALED)
                sum = ldexp(sum, e->a_exponents[row] + e->b_exponents[col]);
            *at = narrow(e->alpha * sum + e->beta * (e->beta != 0 ? widen(*at) : 0));
        }

        INLINE void finish8(const epilogue *e, uint row, uint col, real8 sums) {
            global element *at = e->c + row * e->leading + col;
            if (SCALED)
                sums = ldexp(sums, e->a_exponents[row] + vload8(0, e->b_exponents + col));
            STORE8(at, e->alpha * sums + e->beta * (e->beta != 0 ? LOAD8(at) : (real8)(0)));
        }
    ));
}

void kg_define_tile_names(kg_source *source)
{
    /* clang-format off */
    kg_code(source, CL(
        INLINE uint tile_row(uint tile) {
            return (tile >> 16) * 128;
        }

        INLINE uint tile_col(uint tile) {
            return (tile >> 1 & 0x7fff) * 128;
        }
    ));
    /* clang-format on */
}

void kg_epilogue(kg_source *source, const kg_profile *profile, const kg_packed_spec *spec,
                 bool wide)
{
    kg_real(source, kg_sum_type(spec->format.type));
    kg_storage_access(source, profile, spec->format);
    kg_define_tile_names(source);
    if (spec->epilogue >= KG_FULL) {
        define_full(source, spec, wide);
        return;
    }
    define_packed_result(source, spec);
    if (spec->epilogue == KG_PAIRED)
        define_paired(source);
    else
        define_mirrored(source, spec->format);
}

void kg_epilogue_from_registers(kg_source *source)
{
    kg_code(source, CL(
        /* The real form's block, from the sums over half of its columns. The diagonal loses its
         * imaginary part. */
        INLINE void combine(real8 *block, const real8 *sums, bool on_diagonal) {
            UNROLL for (uint i = 0; i < 8; i += 2) {
                const real8 row = sums[i] - turned(sums[i + 1]);
                block[i] = lane_numbers() == (real)(on_diagonal ? i + 1 : 8) ? (real8)(0) : row;
                block[i + 1] = turned(block[i]);
            }
        }

        /* Row i of the symmetric block that has this block's lower triangle. */
        INLINE real8 symmetric_row(const real8 *block, uint i) {
            return lane_numbers() > (real)i ? column(block, i) : block[i];
        }

        INLINE void finish_block(const epilogue *e, uint row, uint col, const real8 *sums) {
            real8 combined[8];
            if (COMPACT) {
                combine(combined, sums, row == col);
                sums = combined;
            }
            if (col <= row) {
                UNROLL for (uint i = 0; i < 8; i++)
                    finish8(e, row + i, col, row == col ? symmetric_row(sums, i) : sums[i],
                            addend(e, row + i, col));
            }
            if (col < row) {
                UNROLL for (uint i = 0; i < 8; i++)
                    finish8(e, col + i, row, column(sums, i), addend(e, col + i, row));
            }
        }
    ));
}

static void define_places(kg_source *source)
{
    kg_code(source, CL(
        /* Of an item's eight entries within the piece, or within its mirror image. */
        INLINE uint2 place_of(uint i, bool mirrored) {
            return mirrored ? (uint2)(i / 2, i % 2 * 8)
                            : (uint2)(i / (PIECE_COLUMNS / 8), i % (PIECE_COLUMNS / 8) * 8);
        }

        INLINE real8 sums_at(local const real *piece, uint2 place, bool mirrored) {
            return mirrored ? gather8(piece + place.y * PITCH + place.x, PITCH)
                            : gather8(piece + place.x * PITCH + place.y, 1);
        }
    ));
}

static void finish_paired_piece(kg_source *source)
{
    define_places(source);
    kg_code(source, CL(
        INLINE void finish_piece(const epilogue *e, uint top, uint left, local const real *piece,
                                 uint own) {
            UNROLL for (uint i = 0; i < 2 * PIECE_COLUMNS; i += PIECE_ITEMS) {
                const uint2 at = place_of(own + i, false), image = place_of(own + i, true);
                store8(e->c, e->columns, top + at.x, left + at.y,
                       e->alpha * sums_at(piece, at, false));
                store8(e->transpose, e->rows, left + image.x, top + image.y,
                       e->alpha * sums_at(piece, image, true));
            }
        }
    ));
}

static void finish_mirrored_piece(kg_source *source)
{
    define_places(source);
    kg_code(source, CL(
        /* A load cannot pass a store, so several come before the first. */
        INLINE void finish_side(const epilogue *e, uint2 corner, local const real *piece,
                                uint first, bool mirrored) {
            real8 added[AHEAD];
            UNROLL for (uint k = 0; k < AHEAD; k++)
                added[k] = 0;
            if (e->beta != 0) {
                UNROLL for (uint k = 0; k < AHEAD; k++) {
                    const uint2 at = corner + place_of(first + k * PIECE_ITEMS, mirrored);
                    added[k] = load8(e->d, e->n, at.x, at.y);
                }
            }
            UNROLL for (uint k = 0; k < AHEAD; k++) {
                const uint2 own = place_of(first + k * PIECE_ITEMS, mirrored), at = corner + own;
                real8 sums = sums_at(piece, own, mirrored);
                if (!mirrored && at.x / 8 == at.y / 8) {
                    const real8 image =
                        gather8(piece + (own.x & 8) * PITCH + own.y + own.x % 8, PITCH);
                    sums = lane_numbers() > (real)(own.x % 8) ? image : sums;
                }
                if (mirrored ? at.x < at.y : at.y <= at.x)
                    finish8(e, at.x, at.y, sums, added[k]);
            }
        }

        INLINE void finish_piece(const epilogue *e, uint top, uint left, local const real *piece,
                                 uint own) {
            UNROLL for (uint i = 0; i < 2 * PIECE_COLUMNS; i += AHEAD * PIECE_ITEMS)
                finish_side(e, (uint2)(top, left), piece, own + i, false);
            UNROLL for (uint i = 0; i < 2 * PIECE_COLUMNS; i += AHEAD * PIECE_ITEMS)
                finish_side(e, (uint2)(left, top), piece, own + i, true);
        }
    ));
}

/* Only even rows are written, so the piece has PIECE_COLUMNS runs of eight entries, and its mirror
 * image as many. */
static void finish_compact_piece(kg_source *source)
{
    kg_code(source, CL(
        INLINE uint2 place_of(uint2 corner, uint i, bool mirrored) {
            i %= PIECE_COLUMNS;
            const uint across = mirrored ? 2 : PIECE_COLUMNS / 8;
            return (mirrored ? corner.yx : corner) + (uint2)(i / across * 2, i % across * 8);
        }

        INLINE bool is_mirrored(uint own, uint i) {
            return (PIECE_ITEMS > PIECE_COLUMNS ? own : i) >= PIECE_COLUMNS;
        }

        /* Above the diagonal, it is the conjugate of the entry below. */
        INLINE real2 entry_at(local const real *piece, uint2 corner, uint row, uint col) {
            local const real *block =
                piece + (max(row, col) - corner.x) * PITCH + (min(row, col) - corner.y);
            const real imaginary = block[1] - block[PITCH];
            return (real2)(block[0] + block[PITCH + 1],
                           row > col ? imaginary : row < col ? -imaginary : 0);
        }

        /* A load cannot pass a store, so several come before the first. */
        INLINE void finish_piece(const epilogue *e, uint top, uint left, local const real *piece,
                                 uint own) {
            const uint2 corner = (uint2)(top, left);
            UNROLL for (uint first = 0; first < 2 * PIECE_COLUMNS; first += AHEAD * PIECE_ITEMS) {
                real8 added[AHEAD];
                UNROLL for (uint k = 0; k < AHEAD; k++) {
                    const uint i = first + k * PIECE_ITEMS;
                    const uint2 at = place_of(corner, own + i, is_mirrored(own, i));
                    added[k] = addend(e, at.x, at.y);
                }
                UNROLL for (uint k = 0; k < AHEAD; k++) {
                    const uint i = first + k * PIECE_ITEMS;
                    const uint2 at = place_of(corner, own + i, is_mirrored(own, i));
                    if (is_mirrored(own, i) == (at.x < at.y))
                        finish8(e, at.x, at.y,
                                (real8)(entry_at(piece, corner, at.x, at.y),
                                        entry_at(piece, corner, at.x, at.y + 2),
                                        entry_at(piece, corner, at.x, at.y + 4),
                                        entry_at(piece, corner, at.x, at.y + 6)),
                                added[k]);
                }
            }
        }
    ));
}

static void finish_full_piece(kg_source *source)
{
    kg_code(source, CL(
        INLINE void finish_piece(const epilogue *e, uint top, uint left, local const real *piece,
                                 uint own) {
            const bool aligned = ((size_t)e->c / sizeof(element) | e->leading) % 8 == 0;
            if (aligned && top + 16 <= e->rows && left + PIECE_COLUMNS <= e->columns) {
                UNROLL4 for (uint i = own; i < own + 2 * PIECE_COLUMNS; i += PIECE_ITEMS) {
                    const uint r = i / (PIECE_COLUMNS / 8), c = i % (PIECE_COLUMNS / 8) * 8;
                    finish8(e, top + r, left + c, gather8(piece + r * PITCH + c, 1));
                }
            } else {
                _Pragma("nounroll") for (uint i = 0; i < 16 * PIECE_COLUMNS; i += PIECE_ITEMS) {
                    const uint r = (i + own) / PIECE_COLUMNS, c = (i + own) % PIECE_COLUMNS;
                    if (top + r < e->rows && left + c < e->columns)
                        finish1(e, top + r, left + c, piece[r * PITCH + c]);
                }
            }
        }
    ));
}

void kg_epilogue_from_local(kg_source *source, const kg_packed_spec *spec, unsigned items,
                            unsigned columns)
{
    kg_define(source, "PIECE_ITEMS", items);
    kg_define(source, "PIECE_COLUMNS", columns);
    kg_define(source, "AHEAD",
              kg_bytes(spec->format.type) == 2 && items >= 32 ? 2 * columns / items : 1);
    kg_define(source, "PITCH", columns + 2);
    if (spec->epilogue >= KG_FULL)
        finish_full_piece(source);
    else if (spec->epilogue == KG_PAIRED)
        finish_paired_piece(source);
    else
        (spec->format.is_compact ? finish_compact_piece : finish_mirrored_piece)(source);
}
