#include "kernelgen/gemm/tile.h"

/* Between a panel's lines, so that the lanes that read different terms meet in no bank. */
enum {
    MOST_PADDING_BYTES = 32
};

unsigned kg_tile_items(const kg_tile *tile)
{
    return tile->rows / tile->item_rows * (tile->columns / 8) * tile->slices;
}

size_t kg_tile_bytes(const kg_tile *tile, kg_type type)
{
    return (size_t)tile->depth *
           ((tile->rows + tile->columns) * kg_bytes(type) + 2 * MOST_PADDING_BYTES);
}

static void multiply_on_fmas(kg_source *source, unsigned run)
{
    kg_define_text(source, "LANE_SPACE", "local uint *const lane_space = 0");
    kg_define_text(source, "EIGHT(at)",
                   run == 4 ? "(real8)(at[0], at[ACROSS])"
                            : "(real8)(at[0], at[ACROSS], at[2 * ACROSS], at[3 * ACROSS])");
    kg_code(source, CL(
        INLINE void multiply(sum *sums, local const panels *from, local uint *lane_space) {
            UNROLL for (uint first = 0; first < DEPTH; first += SLICES) {
                local const run *left = from->left[first + own_slice()] + own_down();
                local const run *right = from->right[first + own_slice()] + own_across();
                const real8 y = EIGHT(right);
                UNROLL for (uint i = 0; i < SUMS / RUN; i++) {
                    const open_run x = {left[i * DOWN]};
                    UNROLL for (uint r = 0; r < RUN; r++)
                        sums[i * RUN + r] += x.parts[r] * y;
                }
            }
        }
    ));
}

/* The lanes of a sub-group are 8 x 4 items of the grid, which is how mma.sync deals out its sums.
 * Which rows and terms an instruction takes is ours to choose, so nothing changes lanes. */
static void multiply_on_matrix_units(kg_source *source, const kg_profile *profile,
                                     const kg_mma *mma)
{
    kg_mma_instruction(source, profile, mma, false);
    kg_code(source, CL(
        INLINE void multiply(sum *sums, local const panels *from, LANE_PARAMETER) {
            const uint own = get_local_id(0) % LANES;
            UNROLL_LANES for (uint first = 0; first < DEPTH; first += 4 * B_WORDS * SLICES) {
                const uint term = first + own_slice() * 4 * B_WORDS + OPERAND_PART(own);
                word b[4][B_WORDS];
                UNROLL for (uint j = 0; j < 4; j++)
                    UNROLL for (uint w = 0; w < B_WORDS; w++)
                        b[j][w] =
                            ((local const real *)from->right[term + 4 * w])[(j * ACROSS +
                                own_across() / 4 * 4) * 2 + OPERAND_ROW(own, 0)];
                UNROLL_LANES for (uint i = 0; i < SUMS; i += A_ROWS) {
                    word a[A_WORDS];
                    UNROLL for (uint w = 0; w < B_WORDS; w++) {
                        const open_run pair = {from->left[term + 4 * w][i / 2 * DOWN + own_down()]};
                        UNROLL for (uint r = 0; r < A_ROWS; r++)
                            a[w * A_ROWS + r] = pair.parts[(i + r) % 2];
                    }
                    UNROLL_LANES for (uint j = 0; j < 4; j++) {
                        real block[MMA_SUMS];
                        UNROLL for (uint s = 0; s < MMA_SUMS; s++)
                            block[s] = SUM_AT(sums, i + s / 2, 2 * j + s % 2);
                        mma(block, a, b[j], lane_space);
                        UNROLL for (uint s = 0; s < MMA_SUMS; s++)
                            SUM_AT(sums, i + s / 2, 2 * j + s % 2) = block[s];
                    }
                }
            }
        }
    ));
}

bool kg_tile_takes(const kg_mma *mma)
{
    return mma && mma->type == KG_F64 && mma->lanes == 32 && mma->columns == 8;
}

unsigned kg_tile_run(const kg_profile *profile, kg_type type, const kg_mma *mma)
{
    return mma || (type == KG_F64 && !profile->is_cpu) ? 2 : 4;
}

void kg_define_tile(kg_source *source, const kg_profile *profile, const kg_tile *tile, kg_type type,
                    const kg_mma *mma)
{
    const unsigned run = kg_tile_run(profile, type, mma);
    const unsigned across = tile->columns / 8;
    kg_define(source, "ROWS", tile->rows);
    kg_define(source, "COLUMNS", tile->columns);
    kg_define(source, "DEPTH", tile->depth);
    kg_define(source, "SUMS", tile->item_rows);
    kg_define(source, "SLICES", tile->slices);
    kg_define(source, "DOWN", tile->rows / tile->item_rows);
    kg_define(source, "ACROSS", across);
    kg_define(source, "ABREAST", kg_least(across, 4));
    kg_define(source, "RUN", run);
    kg_define(source, "PADDING", mma ? MOST_PADDING_BYTES / 8 : run);
    kg_define_text(source, "run", run == 4 ? "real4" : "real2");
    kg_define_text(source, "SUM_AT(sums, i, j)", "((real *)(sums))[8 * (i) + (j)]");
    kg_code(source, CL(
        typedef real8 sum;

        typedef union {
            run whole;
            real parts[RUN];
        } open_run;

        typedef struct __attribute__((aligned(16))) {
            run left[DEPTH][(ROWS + PADDING) / RUN], right[DEPTH][(COLUMNS + PADDING) / RUN];
        } panels;

        INLINE uint own_down(void) {
            return (uint)get_local_id(0) / ABREAST % DOWN;
        }

        INLINE uint own_across(void) {
            const uint item = get_local_id(0);
            return item / (ABREAST * DOWN) * ABREAST % ACROSS + item % ABREAST;
        }

        INLINE uint own_slice(void) {
            return SLICES == 1 ? 0 : (uint)get_local_id(0) / (DOWN * ACROSS);
        }

        INLINE uint own_row(uint i) {
            return (i / RUN * DOWN + own_down()) * RUN + i % RUN;
        }

        INLINE uint own_column(uint j) {
            return (j / RUN * ACROSS + own_across()) * RUN + j % RUN;
        }
    ));
    if (mma)
        multiply_on_matrix_units(source, profile, mma);
    else
        multiply_on_fmas(source, run);
}
