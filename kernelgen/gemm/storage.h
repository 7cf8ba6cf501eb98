/* How a matrix lies in memory.
 *
 * A packed matrix is padded with zeros to sides that are multiples of KG_BLOCK. In f32 and f64 it
 * is row-major. Types of 16 bits lie in tiles of 128 rows by 64 columns, with the eight 16-byte
 * chunks of each row swizzled as matrix units read them, so that one plain copy loads a tile. A
 * split matrix is in f16, and follows each tile with a tile of what rounding left over (Markidis
 * and others, "NVIDIA Tensor Core programmability, performance and precision", 2018).
 *
 * The real form of a complex matrix has twice its order, and the block with the rows (x, y) and
 * (-y, x) for each entry x + iy. A compact one stores half of that. In f32 and f64 those are the
 * even rows, which are the complex matrix itself. Types of 16 bits keep the odd columns, so that
 * matrix units find each part of a row in a row of its own. */
#ifndef KG_GEMM_STORAGE_H
#define KG_GEMM_STORAGE_H

#include "kernelgen/core/type.h"

typedef enum kg_storage {
    KG_STRIDED,
    KG_PACKED,
    KG_SPLIT
} kg_storage;

typedef struct kg_format {
    kg_type type;
    kg_storage storage;
    unsigned is_compact;
} kg_format;

enum {
    KG_BLOCK = 128
};

static inline size_t kg_padded(size_t order)
{
    return kg_pieces(order, KG_BLOCK) * KG_BLOCK;
}

static inline size_t kg_entry_bytes(kg_format format)
{
    return (size_t)kg_bytes(format.type) * (format.storage == KG_SPLIT ? 2 : 1);
}

/* For a format that is not strided: defines `stored`, COMPACT as 0 or 1, `turned`, and load8 and
 * store8 for columns that are multiples of 8. Their `n` is the padded length of a row. Types of 16
 * bits also get whole_chunk, which is load8 without the conversion. Needs `real`. A compact matrix
 * is read as a whole one, and only its even rows are written. */
void kg_storage_access(kg_source *source, const kg_profile *profile, kg_format format);

/* The part of that which finds the tiles of a type of 16 bits: SPLIT, TILE_CHUNKS, and chunk_index
 * for the 16 bytes that hold an entry. */
void kg_define_tiles(kg_source *source, bool split);

/* Defines turned(real8), which makes a real form's odd row from the even one. */
void kg_define_turned(kg_source *source);

/* The type of a strided matrix that is packed in this format. */
static inline kg_type kg_unpacked_type(kg_format format)
{
    return format.storage == KG_SPLIT ? KG_F32 : format.type;
}

/* After kg_storage_access. LOAD8(at) and STORE8(at, value) move 8 aligned entries of that type. */
void kg_unpacked_access(kg_source *source, kg_format format);

#endif
