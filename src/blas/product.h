/* A matrix product, the state that its caller keeps for it, and what a kernel must say of itself.
 */
#ifndef EK_BLAS_PRODUCT_H
#define EK_BLAS_PRODUCT_H

#include "src/blas/matrix.h"
#include "src/runtime/buffer.h"

/* c = alpha * a * b + beta * d + gamma * I for each item of c's batch, on the numbers as they are
 * stored. With a beta of 0, d is not read. c overlaps neither a nor b. Either all are strided, of
 * one type, real or complex, with sides below 2^31: then d is c, and gamma is 0. Or all are packed
 * alike and symmetric, a and b commute, and items lie end to end. Compact ones have no batch.
 *
 * Packed matrices of 16 bits may also be general, with b as the transpose of one. Then c is a Gram
 * matrix, or it is general too, beta and gamma are 0, and d receives its transpose. */
typedef struct ek_product {
    double alpha;
    ek_matrix a, b;
    double beta;
    ek_matrix c;
    cl_mem d;
    double gamma;
} ek_product;

static inline bool ek_is_mirrored(const ek_product *product)
{
    return product->c.storage != KG_STRIDED;
}

static inline bool ek_is_paired(const ek_product *product)
{
    return ek_is_mirrored(product) && product->c.structure == EK_GENERAL;
}

/* Whether c is strided and symmetric, and lies so that packed kernels can leave out its upper
 * tiles. */
static inline bool ek_is_lower(const ek_product *product)
{
    const ek_matrix *c = &product->c;
    return !ek_is_mirrored(product) && c->structure == EK_HERMITIAN && c->across == 1;
}

typedef struct ek_tile_list {
    ek_buffer buffer;
    size_t rows, columns; /* padded */
    size_t count;
} ek_tile_list;

typedef struct ek_sliced_workspace {
    ek_buffer scales[2], tiles;
    size_t lines, side, blocks; /* that the tiles are listed for */
} ek_sliced_workspace;

/* Starts zeroed but for the stream and the wishes, and lives as long as the stream. */
typedef struct ek_blas {
    ek_stream *stream;

    ekiln_engine engine;
    const struct ek_product_kernel *kernel; /* if not NULL, no other is taken */
    bool may_pack;   /* large strided operands, in a workspace of their size */
    bool splits;     /* strided operands in f32, whatever their size */
    bool sizes_vary; /* real runs may have other sizes than a dry run */
    size_t groups;   /* if not 0, how many share the tiles on wgmma */
    /* If not 0, the side of CLBlast's panels, however long they take. Also the rows of a that have
     * room beside all of b's slices, which are otherwise a quarter. */
    size_t panel;
    unsigned slices; /* if not 0, mirrored products take the Ozaki scheme with so many, 3 to 6 */
    unsigned steps;  /* if not 0, its sums restart sooner, after this many blocks of terms */

    size_t expansion_room;     /* the entries that complex operands may be packed in */
    ek_buffer *lent_expansion; /* if not NULL, it takes the place of `expansion` */

    ek_tile_list lower_tiles[2]; /* narrow ones alone, and mixed with wide ones */
    ek_tile_list all_tiles[2];
    ek_buffer operands[2], exponents[2], expansion;
    ek_buffer scratch; /* slices, or CLBlast's copies; it is free between products */
    ek_sliced_workspace sliced;
    const kg_profile *has_all_tiles[KG_REAL_TYPES]; /* for which a dry run has compiled them */
} ek_blas;

static inline ek_buffer *ek_expansion_of(ek_blas *blas)
{
    return blas->lent_expansion ? blas->lent_expansion : &blas->expansion;
}

static inline bool ek_is_sliced(const ek_blas *blas, const ek_product *product)
{
    return blas->slices && ek_is_mirrored(product);
}

static inline size_t ek_resident_groups(const ek_blas *blas)
{
    return blas->groups ? blas->groups : blas->stream->profile->compute_units;
}

/* Tiles go down bands of this many, so that those that run together share operands in the cache. */
enum {
    EK_BAND_ROWS = 16
};

/* A cost above that of any product. */
#define EK_LAST_RESORT 1e30

/* A kernel may have several variants, such as sizes of tile. */
typedef struct ek_choice {
    const struct ek_product_kernel *kernel;
    unsigned variant;
} ek_choice;

typedef struct ek_product_kernel {
    const char *name;
    ekiln_engine engine;
    kg_loop loop;
    bool packs; /* its operands are packed */

    bool (*serves)(const ek_blas *blas, const ek_product *product, ek_choice choice);
    /* The seconds that it should take, or infinity if it is taken only when forced. */
    double (*cost)(const ek_blas *blas, const ek_product *product, ek_choice choice);
    /* Only enqueues. */
    void (*launch)(ek_blas *blas, const ek_product *product, ek_choice choice);
    /* Its program, which names its self-test. NULL if it needs none, or can keep no verdict. */
    void (*write)(kg_source *source, const ek_blas *blas, const ek_product *product,
                  ek_choice choice);

    /* All NULL for a kernel with one variant. */
    const char *const *variants; /* their names, up to a NULL */
    unsigned (*usual_variant)(const kg_profile *profile, const ek_product *product);
    /* What the variant comes to on the device, for people. */
    void (*describe)(const ek_blas *blas, const ek_product *product, ek_choice choice,
                     char text[EK_TUNING_WORDS]);
} ek_product_kernel;

#endif
