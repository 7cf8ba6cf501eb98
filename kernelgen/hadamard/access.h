/* How a Hadamard pass reaches its rows and its tile, a part at a time. */
#ifndef KG_HADAMARD_ACCESS_H
#define KG_HADAMARD_ACCESS_H

#include "kernelgen/core/type.h"
#include "kernelgen/hadamard/pass_spec.h"

/* Needs `real`. For the width of the first step, defines the types `input` and `input_packet`,
 * read_aligned and read_anywhere, which give a packet, and unpack_input. For that of the last, it
 * defines `output`, `output_packet`, pack_output, write_aligned and write_anywhere. */
void kg_row_access(kg_source *source, const kg_profile *profile, const kg_hadamard_pass *pass);

/* Defines `place`, where a number lies in the tile, and get1 to get8 and put1 to put8. */
void kg_tile_access(kg_source *source, const kg_hadamard_pass *pass);

/* The room that this many sums take with their padding. */
unsigned kg_padded_tile(unsigned count, kg_type type);

/* As in "float4", and empty for 1. */
const char *kg_width_suffix(unsigned width);

#endif
