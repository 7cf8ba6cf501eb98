#include "kernelgen/core/prelude.h"
#include "kernelgen/spectral/items.h"

void kg_repack(kg_source *source, const kg_profile *profile, const void *spec)
{
    kg_begin(source, "repack", kg_group_size(profile, profile->is_cpu ? 1 : 256));
    kg_item_types(source, spec);
    kg_subnormals(source, profile, ((const kg_items_spec *)spec)->element_type);
    kg_code(source, CL(
        /* An entry that would be flushed to 0 goes in as it is, for the scan to find. */
        KERNEL void repack(uint order, uint upper, uint packs, global element *cone, ulong offset,
                           global element *matrix) {
            if (order == 0)
                return;
            const uint line = get_group_id(0);
            cone += offset + packed_line(line, order, upper);
            matrix += (ulong)line * order;
            for (uint i = (upper ? line : 0) + get_local_id(0); i < (upper ? order : line + 1);
                 i += GROUP)
                if (packs)
                    cone[i] = matrix[i] * (i == line ? 1 : ROOT_TWO);
                else
                    matrix[i] = i == line || IS_FLUSHED(cone[i]) ||
                                (FLUSHES && fabs(cone[i]) < 2 * FLT_MIN) ? cone[i]
                                                                         : cone[i] * (ROOT_TWO / 2);
        }
    ));
}
