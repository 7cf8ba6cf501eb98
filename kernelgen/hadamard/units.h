/* A Hadamard transform's factor on matrix units: a first step, from the rows to the tile. */
#ifndef KG_HADAMARD_UNITS_H
#define KG_HADAMARD_UNITS_H

#include "kernelgen/core/source.h"
#include "kernelgen/hadamard/schedule.h"

enum {
    KG_UNIT_SIDE = 16 /* the outputs, inputs and columns that a sub-group takes at once */
};

void kg_define_units(kg_source *source, const kg_profile *profile, kg_element input);
void kg_unit_product(kg_source *source);

size_t kg_unit_table_words(const kg_hadamard_pass *pass);
void kg_fill_unit_table(const kg_hadamard_pass *pass, const int8_t *factor, uint32_t *table);

#endif
