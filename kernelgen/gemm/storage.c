#include "kernelgen/gemm/storage.h"

#include "kernelgen/core/prelude.h"
#include "kernelgen/vendor/nvidia.h"

static void portable_conversions(kg_source *source, kg_type type)
{
    if (type == KG_F16)
        kg_code(source, CL(
            INLINE float8 from_halves(uint4 bits) {
                return vload_half8(0, (const half *)&bits);
            }

            INLINE uint4 to_halves(float8 x) {
                uint4 bits;
                vstore_half8(x, 0, (half *)&bits);
                return bits;
            }
        ));
    else
        kg_code(source, CL(
            INLINE float8 from_halves(uint4 bits) {
                return as_float8(convert_uint8(as_ushort8(bits)) << 16);
            }

            INLINE uint4 to_halves(float8 x) {
                const uint8 bits = as_uint8(x), rounded = bits + 0x7fff + (bits >> 16 & 1);
                return as_uint4(convert_ushort8((isnan(x) ? bits | 1 << 22 : rounded) >> 16));
            }
        ));
}

void kg_define_tiles(kg_source *source, bool split)
{
    kg_define_text(source, "stored", "uint4");
    kg_define(source, "SPLIT", split);
    kg_define(source, "TILE_CHUNKS", KG_BLOCK * 8);
    kg_code(source, CL(
        INLINE size_t chunk_index(uint n, uint row, uint col) {
            const size_t tile = (size_t)(row / 128) * (n / 64) + col / 64;
            return tile * (TILE_CHUNKS << SPLIT) + (row % 128 * 8 + ((col / 8 ^ row) & 7));
        }
    ));
}

static void tiled_access(kg_source *source)
{
    kg_code(source, CL(
        INLINE uint4 whole_chunk(global const stored *matrix, uint n, uint row, uint col) {
            return matrix[chunk_index(n, row, col)];
        }

        INLINE real8 load8(global const stored *matrix, uint n, uint row, uint col) {
            global const stored *chunk = matrix + chunk_index(n, row, col);
            const real8 head = to_real8(from_halves(*chunk));
            return SPLIT ? head + to_real8(from_halves(chunk[TILE_CHUNKS])) : head;
        }

        INLINE void store8(global stored *matrix, uint n, uint row, uint col, real8 value) {
            global stored *chunk = matrix + chunk_index(n, row, col);
            const uint4 head = to_halves(convert_float8(value));
            *chunk = head;
            if (SPLIT)
                chunk[TILE_CHUNKS] = to_halves(convert_float8(value - to_real8(from_halves(head))));
        }
    ));
}

static void row_major_access(kg_source *source, kg_type type)
{
    kg_define_type(source, "stored", type);
    kg_code(source, CL(
        INLINE real8 load8(global const stored *matrix, uint n, uint row, uint col) {
            return to_real8(*(global const stored8 *)(matrix + (size_t)row * n + col));
        }

        INLINE void store8(global stored *matrix, uint n, uint row, uint col, real8 value) {
            *(global stored8 *)(matrix + (size_t)row * n + col) = to_stored8(value);
        }
    ));
}

/* Eight entries of a row are four of its own odd columns, and four of its partner's. */
static void compact_tiled_access(kg_source *source)
{
    kg_code(source, CL(
        INLINE size_t four_index(uint n, uint row, uint col) {
            return 2 * chunk_index(n / 2, row, col / 2) + col / 8 % 2;
        }

        INLINE uint4 whole_chunk(global const stored *matrix, uint n, uint row, uint col) {
            global const uint2 *fours = (global const uint2 *)matrix;
            const uint2 odd = fours[four_index(n, row, col)];
            const uint2 even = fours[four_index(n, row ^ 1, col)] ^ row % 2 * 0x80008000u;
            const uint2 first = (even & 0xffff) | odd << 16;
            const uint2 second = even >> 16 | (odd & 0xffff0000u);
            return (uint4)(first.x, second.x, first.y, second.y);
        }

        INLINE real8 load8(global const stored *matrix, uint n, uint row, uint col) {
            const real8 head = to_real8(from_halves(whole_chunk(matrix, n, row, col)));
            if (!SPLIT)
                return head;
            return head + to_real8(from_halves(whole_chunk(matrix + TILE_CHUNKS, n, row, col)));
        }

        INLINE void store8(global stored *matrix, uint n, uint row, uint col, real8 value) {
            global uint2 *upper = (global uint2 *)matrix + four_index(n, row, col);
            global uint2 *lower = (global uint2 *)matrix + four_index(n, row + 1, col);
            const real8 parts = value.s13570246;
            const uint4 head = to_halves(convert_float8(parts));
            const uint4 tail = to_halves(convert_float8(parts - to_real8(from_halves(head))));
            if (row % 2 == 0) {
                *upper = head.lo;
                *lower = head.hi;
            }
            if (SPLIT && row % 2 == 0) {
                upper[2 * TILE_CHUNKS] = tail.lo;
                lower[2 * TILE_CHUNKS] = tail.hi;
            }
        }
    ));
}

static void compact_row_major_access(kg_source *source, kg_type type)
{
    kg_define_type(source, "stored", type);
    kg_code(source, CL(
        INLINE real8 load8(global const stored *matrix, uint n, uint row, uint col) {
            const real8 even =
                to_real8(*(global const stored8 *)(matrix + (size_t)(row / 2) * n + col));
            return row % 2 ? turned(even) : even;
        }

        INLINE void store8(global stored *matrix, uint n, uint row, uint col, real8 value) {
            if (row % 2 == 0)
                *(global stored8 *)(matrix + (size_t)(row / 2) * n + col) = to_stored8(value);
        }
    ));
}

void kg_define_turned(kg_source *source)
{
    kg_define_text(source, "turned(x)",
                   "(real8)(-(x).s1, (x).s0, -(x).s3, (x).s2, -(x).s5, (x).s4, -(x).s7, (x).s6)");
}

void kg_storage_access(kg_source *source, const kg_profile *profile, kg_format format)
{
    kg_define(source, "COMPACT", format.is_compact);
    kg_define_turned(source);
    if (kg_bytes(format.type) > 2) {
        (format.is_compact ? compact_row_major_access : row_major_access)(source, format.type);
        return;
    }
    if (!kg_nvidia_pair_conversions(source, profile, format.type))
        portable_conversions(source, format.type);
    kg_define_tiles(source, format.storage == KG_SPLIT);
    (format.is_compact ? compact_tiled_access : tiled_access)(source);
}

void kg_unpacked_access(kg_source *source, kg_format format)
{
    const bool halves = kg_bytes(kg_unpacked_type(format)) == 2;
    kg_define_text(source, "LOAD8(at)",
                   halves ? "from_halves(*(global const uint4 *)(at))"
                          : "*(global const real8 *)(at)");
    kg_define_text(source, "STORE8(at, value)",
                   halves ? "*(global uint4 *)(at) = to_halves(value)"
                          : "*(global real8 *)(at) = (value)");
}
