/* Paley's two constructions of Hadamard matrices from the squares of a finite field (Paley, "On
 * orthogonal matrices", 1933). */
#ifndef EK_OPS_HADAMARD_PALEY_H
#define EK_OPS_HADAMARD_PALEY_H

#include <stdbool.h>
#include <stdint.h>

/* For a multiple of 4: whether order - 1 is a prime power, and whether order / 2 - 1 is one that
 * leaves 1 when divided by 4. */
bool ek_has_first_paley(unsigned order);
bool ek_has_second_paley(unsigned order);

/* Both fill order * order entries, for an order up to EKILN_HADAMARD_MAX_FACTOR. */
void ek_first_paley(unsigned order, int8_t *table);
void ek_second_paley(unsigned order, int8_t *table);

#endif
