/* Finding the results that overflow or underflow has spoilt, in operations that the library runs
 * without looking at the values. Sizes are the logarithms to base 2 of magnitudes, so that they can
 * be added. */
#ifndef CLI_RANGE_H
#define CLI_RANGE_H

#include "command.h"

typedef struct extent {
    double size; /* of the largest finite entry; -INFINITY for 0 */
    bool finite; /* every entry is */
} extent;

extent extent_of(const array *a, size_t first, size_t count);

/* Whether numbers of this size, which are not 0, lose their digits in the type on the command's
 * device.
 */
bool underflows(const command *cmd, ekiln_dtype dtype, double size);

/* Whether the device takes so much of an input for 0 that it shows. */
bool is_flushed(const command *cmd, ekiln_dtype dtype, double size);

/* Says which items are EKILN_NOT_FINITE, by overflow, or EKILN_MISSED, by underflow. Returns the
 * exit status. */
int report_range(const ekiln_status *statuses, size_t batch, ekiln_dtype dtype, const char *noun,
                 const char *factor_option);

#endif
