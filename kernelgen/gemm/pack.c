#include "kernelgen/gemm/pack.h"

#include "kernelgen/core/prelude.h"
#include "kernelgen/vendor/registers.h"

static void begin(kg_source *source, const kg_profile *profile, kg_format format, const char *name,
                  unsigned group_size)
{
    const kg_type type = kg_unpacked_type(format);
    kg_begin(source, name, group_size);
    kg_reserve_registers(source, profile, 64 + 96 * kg_words(type));
    kg_real(source, kg_sum_type(type));
    kg_define_element(source, type);
    kg_define_text(source, "OPERAND_PARAMETERS",
                   CL(
        uint rows, uint columns, global const element *m, ulong offset, ulong leading, uint by_rows,
        uint symmetric, global int *exponents
    ));
    kg_define_text(source, "OPERAND", "{m + offset, leading, rows, columns, by_rows, symmetric}");
    kg_code(source, CL(
        typedef struct {
            global const element *at;
            ulong leading;
            uint rows, columns, by_rows, symmetric;
        } operand;

        /* A symmetric matrix is read from its lower triangle. */
        INLINE bool lies_by_rows(const operand *x, uint row, uint col) {
            return (x->by_rows != 0) != (x->symmetric && col > row);
        }

        INLINE global const element *address(const operand *x, uint row, uint col) {
            return x->at +
                   (lies_by_rows(x, row, col) ? row * x->leading + col : col * x->leading + row);
        }

        INLINE real entry(const operand *x, uint row, uint col) {
            return row < x->rows && col < x->columns ? widen(*address(x, row, col)) : 0;
        }
    ));
}

/* An item takes a block of 8 x 8, so that its loads are wide whichever way the matrix lies. */
void kg_pack(kg_source *source, const kg_profile *profile, const void *spec)
{
    const kg_format format = *(const kg_format *)spec;
    begin(source, profile, format, "pack", 64);
    kg_storage_access(source, profile, format);
    kg_define(source, "SCALED", format.storage == KG_SPLIT);
    kg_define(source, "GROUP_BYTES",
              (unsigned)kg_entry_bytes(format) * KG_PACK_ROWS * KG_PACK_ROWS);
    kg_define_text(source, "EXPONENT(row)", "(exponents ? exponents[row] : exponent)");
    kg_unpacked_access(source, format);
    kg_code(source, CL(
        KERNEL void pack(OPERAND_PARAMETERS, ulong stride, int exponent, uint groups, uint n,
                         global stored *out) {
            if (rows == 0)
                return;
            const uint number = get_group_id(0) / groups, group = get_group_id(0) % groups;
            const uint item = get_local_id(0);
            offset += number * stride;
            out += (size_t)number * groups * (GROUP_BYTES / sizeof(stored));
            const operand x = OPERAND;
            const uint row = group / (n / 64) * 64 + item / 8 * 8;
            const uint col = group % (n / 64) * 64 + item % 8 * 8;
            const bool aligned = ((size_t)x.at / sizeof(element) | leading) % 8 == 0;
            if (aligned && row + 8 <= rows && col + 8 <= columns && !(symmetric && row == col)) {
                real8 lines[8];
                UNROLL for (uint i = 0; i < 8; i++)
                    lines[i] = LOAD8(address(&x, row, col) + i * leading);
                UNROLL for (uint i = 0; i < 8; i++) {
                    const real8 line = lies_by_rows(&x, row, col) ? lines[i] : column(lines, i);
                    store8(out, n, row + i, col, SCALED ? ldexp(line, -EXPONENT(row + i)) : line);
                }
            } else {
                _Pragma("nounroll") for (uint i = row; i < row + 8; i++) {
                    const real8 line = (real8)(entry(&x, i, col), entry(&x, i, col + 1),
                                               entry(&x, i, col + 2), entry(&x, i, col + 3),
                                               entry(&x, i, col + 4), entry(&x, i, col + 5),
                                               entry(&x, i, col + 6), entry(&x, i, col + 7));
                    store8(out, n, i, col, SCALED && i < rows ? ldexp(line, -EXPONENT(i)) : line);
                }
            }
        }
    ));
}

/* PARTS items share a row. Neighbours read along the lines in memory. */
void kg_row_exponents(kg_source *source, const kg_profile *profile, const void *spec)
{
    begin(source, profile, *(const kg_format *)spec, "row_exponents", kg_group_size(profile, 256));
    kg_define(source, "ROWS", KG_SCALED_ROWS);
    kg_define_text(source, "PARTS", "(GROUP / ROWS)");
    kg_code(source, CL(
        KERNEL void row_exponents(OPERAND_PARAMETERS) {
            local real largest[ROWS][PARTS + 1];
            if (rows == 0)
                return;
            const operand x = OPERAND;
            const uint item = get_local_id(0), top = get_group_id(0) * ROWS;
            const uint r = by_rows ? item / PARTS : item % ROWS;
            const uint part = by_rows ? item % PARTS : item / ROWS;
            real own = 0;
            UNROLL4 for (uint col = 0; col < columns; col += PARTS)
                own = fmax(own, fabs(entry(&x, top + r, col + part)));
            largest[r][part] = own;
            barrier(CLK_LOCAL_MEM_FENCE);
            real all = 0;
            UNROLL for (uint i = 0; i < PARTS; i++)
                all = fmax(all, largest[item % ROWS][i]);
            if (item < ROWS && top + item < rows)
                exponents[top + item] = all > 0 && isfinite(all) ? ilogb(all) - 14 : 0;
            /* Without this, PoCL 3.1 sends every item the first one's way. */
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    ));
}
