/* The loop of products on Hopper. One item copies operands into a ring in local memory, running
 * ahead from one tile into the next, while two warpgroups each multiply 64 rows. An emulation
 * cannot wait for another item, so there each item issues a step's copies itself. */
#ifndef KG_GEMM_RING_H
#define KG_GEMM_RING_H

#include "kernelgen/core/type.h"

/* Of an operand: 128 bytes from each of 128 rows, swizzled as storage.h says. */
enum {
    KG_TILE_BYTES = 128 * 128
};

/* kg_begin, for a kernel that has a ring. */
void kg_begin_ring(kg_source *source, const kg_profile *profile, const char *name);

/* Defines what a kg_wgmma does, for operands of this type, and
 *
 *     RING_SPACE           a statement for the top of the kernel
 *     OPEN_RING            the first value of a `ring`, which a barrier must follow
 *     MULTIPLIES, COPIES   whether the item has that part
 *     stage_address(r), advance(r)
 *     claim(r, bytes)      waits until the stage is free for copies of that many bytes
 *     filled(r)            the signal of those copies
 *     emptied(r)           the signal that both warpgroups pass to release()
 *     own_rows(address)    the warpgroup's half of a tile
 *     multiply_tiles(r, sums, wide, a, b, keep) */
void kg_define_ring(kg_source *source, const kg_profile *profile, kg_type type, unsigned stages,
                    unsigned stage_tiles);

#endif
