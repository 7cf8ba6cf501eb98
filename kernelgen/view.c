#include "kernelgen/view.h"

#include "kernelgen/prelude.h"

void kg_view_access(kg_source *source, bool f64)
{
    kg_type(source, "element", f64);
    kg_define_text(source, "VIEW_PARAMETERS",
                   CL(
        global const element *view_data, ulong view_offset, ulong view_leading, uint view_upper,
        element view_shift, element view_scale, element view_rescale
    ));
    kg_define_text(source, "VIEW",
                   CL(
        {view_data + view_offset, view_leading, order, view_upper, view_shift, view_scale, view_rescale}
    ));
    kg_code(source, CL(
        typedef struct {
            global const element *data;
            ulong leading;
            uint order, upper;
            element shift, scale, rescale;
        } view;

        INLINE bool rows_are_aligned(global const element *corner, ulong leading) {
            return ((size_t)corner | leading * sizeof(element)) % sizeof(element4) == 0;
        }

        INLINE real8 scaled(const view *a, element8 x) {
            return to_real8(x * a->scale * a->rescale);
        }

        INLINE void edge_block(const view *a, uint row, uint col, real8 *block) {
            element entries[64];
            for (uint i = 0; i < 64; i++) {
                const uint r = row + i / 8, c = col + i % 8, near = min(r, c), far = max(r, c);
                const ulong at = a->upper ? near * a->leading + far : far * a->leading + near;
                entries[i] = far < a->order ? a->data[at] - (r == c ? a->shift : 0) : 0;
            }
            UNROLL for (uint i = 0; i < 8; i++)
                block[i] = scaled(a, vload8(i, entries));
        }

        INLINE void view_block(const view *a, uint row, uint col, real8 *block) {
            if (row == col || max(row, col) + 8 > a->order) {
                edge_block(a, row, col, block);
                return;
            }
            const bool mirrored = a->upper ? row > col : row < col;
            global const element *corner =
                a->data + (mirrored ? col * a->leading + row : row * a->leading + col);
            real8 rows[8];
            if (rows_are_aligned(corner, a->leading)) {
                UNROLL for (uint i = 0; i < 8; i++) {
                    global const element4 *four = (global const element4 *)(corner + i * a->leading);
                    rows[i] = scaled(a, (element8)(four[0], four[1]));
                }
            } else {
                UNROLL for (uint i = 0; i < 8; i++)
                    rows[i] = scaled(a, vload8(0, corner + i * a->leading));
            }
            UNROLL for (uint i = 0; i < 8; i++)
                block[i] = mirrored ? column(rows, i) : rows[i];
        }
    ));
}
