#include "kernelgen/gemm/epilogue.h"

#include "kernelgen/core/prelude.h"

void kg_epilogue(kg_source *source, const kg_profile *profile, kg_storage storage)
{
    kg_real(source, storage == KG_DOUBLE);
    kg_storage_access(source, profile, storage);
    kg_define_text(source, "PRODUCT_PARAMETERS",
                   CL(
        uint order, uint n, global const stored *a, global const stored *b, global const stored *d,
        global stored *c, real alpha, real beta, real gamma, global const uint *jobs,
        uint job_count, uint first_job, uint end_job
    ));
    kg_print(source,
             "#define MEMBER(j) ((size_t)((j) / job_count) * n * n * %u / sizeof(stored))\n",
             (unsigned)kg_storage_bytes(storage, 1));
    kg_define_text(source, "JOB(j)", "jobs[(j) % job_count]");
    kg_define_text(source, "EPILOGUE(j)",
                   "{order, n, d + MEMBER(j), c + MEMBER(j), alpha, beta, gamma}");
    kg_code(source, CL(
        typedef struct {
            uint order, n;
            global const stored *d;
            global stored *c;
            real alpha, beta, gamma;
        } epilogue;

        INLINE uint job_row(uint job) {
            return (job >> 16) * 128;
        }

        INLINE uint job_col(uint job) {
            return (job >> 1 & 0x7fff) * 128;
        }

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

void kg_epilogue_from_registers(kg_source *source)
{
    kg_code(source, CL(
        /* Row i of the symmetric block that has this block's lower triangle. */
        INLINE real8 symmetric_row(const real8 *block, uint i) {
            return lane_numbers() > (real)i ? column(block, i) : block[i];
        }

        INLINE void finish_block(const epilogue *e, uint row, uint col, const real8 *sums) {
            if (col <= row) {
                UNROLL for (uint i = 0; i < 8; i++)
                    finish8(e, row + i, col, row == col ? symmetric_row(sums, i) : sums[i], addend(e, row + i, col));
            }
            if (col < row) {
                UNROLL for (uint i = 0; i < 8; i++)
                    finish8(e, col + i, row, column(sums, i), addend(e, col + i, row));
            }
        }
    ));
}

void kg_epilogue_from_local(kg_source *source, unsigned items, unsigned columns)
{
    kg_define(source, "PIECE_ITEMS", items);
    kg_define(source, "PIECE_COLUMNS", columns);
    kg_define(source, "PITCH", columns + 2);
    kg_code(source, CL(
        INLINE void finish_piece(const epilogue *e, uint top, uint left, local const real *piece, uint own) {
            UNROLL for (uint i = own; i < own + 2 * PIECE_COLUMNS; i += PIECE_ITEMS) {
                const uint r = i / (PIECE_COLUMNS / 8), c = i % (PIECE_COLUMNS / 8) * 8;
                const uint row = top + r, col = left + c;
                real8 sums = gather8(piece + r * PITCH + c, 1);
                if (row / 8 == col / 8) {
                    const real8 mirror = gather8(piece + (r & 8) * PITCH + c + r % 8, PITCH);
                    sums = lane_numbers() > (real)(r % 8) ? mirror : sums;
                }
                if (col <= row)
                    finish8(e, row, col, sums, addend(e, row, col));
            }
            UNROLL for (uint i = own; i < own + 2 * PIECE_COLUMNS; i += PIECE_ITEMS) {
                const uint r = i % 2 * 8, c = i / 2;
                if (left + c < top + r)
                    finish8(e, left + c, top + r, gather8(piece + r * PITCH + c, PITCH), addend(e, left + c, top + r));
            }
        }
    ));
}
