#include "kernelgen/gemm/warp_tiles.h"

#include "kernelgen/gemm/pipeline.h"
#include "kernelgen/vendor/registers.h"

enum {
    ROW_BYTES = 128
};

unsigned kg_warp_tile_items(unsigned side)
{
    return 2 * side;
}

/* A block that is nearly square reads the fewest operands. */
unsigned kg_warp_tile_columns(const kg_mma *mma, unsigned side)
{
    const unsigned sums = side * side / kg_warp_tile_items(side) * mma->lanes;
    unsigned columns = mma->columns;
    while (4 * columns * columns <= sums)
        columns *= 2;
    return columns;
}

static void define_staging(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            chunk left[SIDE * 8], right[SIDE * 8];
        } panels;

        INLINE uint swizzled(uint row, uint i) {
            return row * 8 + ((i ^ row) & 7);
        }

        /* An item stages rows that one lane will multiply, so that it can interleave them once for
         * all. */
        INLINE uint staged_row(uint slot, uint i) {
            slot += i / INTERLEAVED * (SIDE / 4);
            return (slot / SPACING * INTERLEAVED + i % INTERLEAVED) * SPACING + slot % SPACING;
        }

        INLINE void stage_panel(local chunk *panel, fragment *rows, uint2 place, bool is_left) {
            UNROLL for (uint i = 0; i < 4; i++) {
                if (is_left && i % INTERLEAVED == 0)
                    interleave(rows + i);
                panel[swizzled(staged_row(place.x, i), place.y)] = rows[i].whole;
            }
        }
    ));
}

/* The row and chunk of a lane's fragment i, within an instruction's rows. */
static void define_places(kg_source *source, const kg_mma *mma)
{
    kg_code(source, CL(
        INLINE uint2 place_in_b(uint own, uint slice, uint i) {
            return (uint2)(OPERAND_ROW(own, i / B_FRAGMENTS),
                           (OPERAND_PART(own) * SLICES + slice) * B_FRAGMENTS + i % B_FRAGMENTS);
        }
    ));
    if (!mma->spreads_a) {
        kg_define_text(source, "place_in_a", "place_in_b");
        return;
    }
    kg_code(source, CL(
        /* Interleaving has left one word of four rows in each chunk. */
        INLINE uint2 place_in_a(uint own, uint slice, uint i) {
            const uint w = slice * B_WORDS + own * B_WORDS / LANES;
            return (uint2)(4 * i + w % 4, w / 4);
        }
    ));
}

static void define_multiply(kg_source *source)
{
    kg_code(source, CL(
        typedef accumulator sum;

        INLINE uint2 warp_corner(void) {
            const uint warp = get_local_id(0) / LANES, abreast = SIDE / WARP_COLUMNS;
            return (uint2)(warp / abreast * WARP_ROWS, warp % abreast * WARP_COLUMNS);
        }

        INLINE chunk chunk_at(local const chunk *panel, uint top, uint2 place, uint tail) {
            return panel[swizzled(top + place.x, (place.y << CROSS_TERMS) + tail)];
        }

        INLINE void multiply_slice(sum *sums, local const panels *from, uint slice, uint2 tails,
                                   LANE_PARAMETER) {
            local const chunk *left = from->left + warp_corner().x * 8,
                              *right = from->right + warp_corner().y * 8;
            const uint own = get_local_id(0) % LANES;
            fragment b[ACROSS][B_FRAGMENTS];
            UNROLL for (uint j = 0; j < ACROSS; j++)
                UNROLL for (uint f = 0; f < B_FRAGMENTS; f++)
                    b[j][f].whole =
                        chunk_at(right, j * MMA_COLUMNS, place_in_b(own, slice, f), tails.y);
            UNROLL_LANES for (uint i = 0; i < DOWN; i++) {
                fragment a[A_FRAGMENTS];
                UNROLL for (uint f = 0; f < A_FRAGMENTS; f++)
                    a[f].whole = chunk_at(left, i * MMA_ROWS, place_in_a(own, slice, f), tails.x);
                UNROLL_LANES for (uint j = 0; j < ACROSS; j++)
                    mma_fragments(sums + (i * ACROSS + j) * MMA_SUMS, a, b[j], lane_space);
            }
        }

        /* The products with a tail are the smaller, and come first. */
        INLINE void multiply(sum *sums, local const panels *from, LANE_PARAMETER) {
            const uint products = CROSS_TERMS ? 3 : 1;
            UNROLL_SLICES for (uint i = 0; i < SLICES * products; i++) {
                const uint left = products - 1 - i % products;
                multiply_slice(sums, from, i / products, (uint2)(left / 2, left % 2), lane_space);
            }
        }

        /* No index depends on `top`, whose loop Intel's compiler does not unroll. */
        INLINE sum sum_from(const sum *sums, uint top, uint i) {
            sum chosen = sums[i];
            UNROLL for (uint row = 16; row < WARP_ROWS; row += 16)
                chosen = row == top ? sums[row * WARP_COLUMNS / LANES + i] : chosen;
            return chosen;
        }

        INLINE void put_sums(local real *to, uint pitch, const sum *sums, uint top) {
            const uint own = get_local_id(0) % LANES;
            UNROLL for (uint i = 0; i < 16 / MMA_ROWS; i++)
                UNROLL for (uint j = 0; j < ACROSS; j++)
                    UNROLL for (uint s = 0; s < MMA_SUMS; s++)
                        to[(i * MMA_ROWS + SUM_ROW(own, s)) * pitch + j * MMA_COLUMNS +
                           SUM_COLUMN(own, s)] =
                            sum_from(sums, top, (i * ACROSS + j) * MMA_SUMS + s);
        }
    ));
}

void kg_define_warp_tiles(kg_source *source, const kg_profile *profile, const kg_mma *mma,
                          unsigned side, bool split)
{
    kg_reserve_registers(source, profile, side + 96);
    kg_mma_define(source, profile, mma);
    kg_define(source, "SIDE", side);
    kg_define(source, "DEPTH", ROW_BYTES / (kg_bytes(mma->type) << split));
    kg_define(source, "CROSS_TERMS", split);
    kg_define(source, "WARP_COLUMNS", kg_warp_tile_columns(mma, side));
    kg_define(source, "SPACING", mma->rows / kg_mma_a_rows(mma));
    kg_define_text(source, "SUMS", "(SIDE * SIDE / GROUP)");
    kg_define_text(source, "WARP_ROWS", "(SUMS * LANES / WARP_COLUMNS)");
    kg_define_text(source, "DOWN", "(WARP_ROWS / MMA_ROWS)");
    kg_define_text(source, "ACROSS", "(WARP_COLUMNS / MMA_COLUMNS)");
    kg_define_text(source, "SLICES", "((8 >> CROSS_TERMS) / MMA_PARTS / B_FRAGMENTS)");
    /* Compilers would load wide operands so far ahead that a split product's totals spill. */
    kg_define_text(source, "UNROLL_SLICES",
                   split && mma->words > 4 ? "_Pragma(\"nounroll\")" : "UNROLL_LANES");
    define_staging(source);
    define_places(source, mma);
    define_multiply(source);
}

void kg_stage_packed_rows(kg_source *source)
{
    kg_code(source, CL(
        typedef struct {
            fragment left[4], right[4];
        } fetched;

        INLINE uint2 own_place(void) {
            return (uint2)(get_local_id(0) / 8, get_local_id(0) % 8);
        }

        INLINE void stage(local panels *to, fetched *next) {
            stage_panel(to->left, next->left, own_place(), true);
            stage_panel(to->right, next->right, own_place(), false);
        }
    ));
}

void kg_accumulate_warp_tiles(kg_source *source, const kg_profile *profile, unsigned side,
                              unsigned restart)
{
    /* With all of a compute unit's local memory, a group would have the unit to itself. */
    const bool doubled = 4 * side * ROW_BYTES < profile->local_bytes;
    kg_accumulate(source, &(kg_pipeline){.buffers = doubled ? 2 : 1,
                                         .restart = restart,
                                         .prefetches = true,
                                         .staggered = side == 128 && profile->vendor == KG_NVIDIA});
}
