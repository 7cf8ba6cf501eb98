/* The factor of order m: which one a length gets, and whether a caller's own will do. */
#ifndef EK_OPS_HADAMARD_FACTOR_H
#define EK_OPS_HADAMARD_FACTOR_H

#include <eigenkiln/hadamard.h>

/* Refuses a table that is not a Hadamard matrix, or that does not suit the length. */
ekiln_status ek_check_factor(const int8_t *table, size_t order, size_t length);

#endif
