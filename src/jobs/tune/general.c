#include "src/jobs/tune/general.h"

#include "src/blas/strided.h"

#include <math.h>

/* A size below 4 is a multiple of the order whose large tiles just fill the device. A batch is for
 * each compute unit. */
typedef struct shape {
    double rows, columns, depth;
    unsigned batch;
    bool symmetric;
} shape;

static const shape SHAPES[] = {
    /* symm */
    {0.09, 0.09, 0.09, 0, true},
    {0.25, 0.25, 0.25, 0, true},
    {0.4, 0.4, 0.4, 0, true},
    {0.47, 0.47, 0.47, 0, true},
    {0.55, 0.55, 0.55, 0, true},
    {0.7, 0.7, 0.7, 0, true},
    {0.9, 0.9, 0.9, 0, true},
    {1.3, 1.3, 1.3, 0, true},
    {2.5, 2.5, 2.5, 0, true},
    {2.5, 32, 2.5, 0, true},
    {2.5, 100, 2.5, 0, true},
    {48, 48, 48, 16, true},
    {72, 72, 72, 8, true},
    {96, 96, 96, 8, true},
    {100, 100, 100, 0, true},
    {136, 136, 136, 4, true},
    {192, 192, 192, 4, true},
    {224, 224, 224, 4, true},
    {256, 256, 256, 2, true},
    {200, 24, 200, 8, true},
    {0.3, 32, 0.3, 1, true},
    {64, 24, 64, 16, true},
    /* The dense solvers' updates, reflections and merges, and the batched filter's checks. */
    {2.5, 2.5, 64, 0},
    {0.7, 0.7, 32, 0},
    {0.2, 0.2, 64, 0},
    {2.5, 2.5, 128, 0},
    {0.7, 0.7, 128, 0},
    {128, 2.5, 2.5, 0},
    {64, 1, 1, 0},
    {2, 2, 1, 0},
    {32, 32, 32, 8},
    {128, 128, 128, 4},
};

static size_t size_of(const kg_profile *profile, double size)
{
    const double full = 128 * fmin(16, fmax(3, ceil(sqrt(profile->compute_units))));
    return (size_t)(size < 4 ? 8 * ceil(size * full / 8) : size);
}

static ek_matrix dense(kg_type type, size_t rows, size_t columns, size_t batch)
{
    return ek_batched(ek_row_major(NULL, type, rows, columns, columns), batch, rows * columns);
}

static ek_product product_of(const kg_profile *profile, kg_type type, const shape *s)
{
    const size_t rows = size_of(profile, s->rows), columns = size_of(profile, s->columns),
                 depth = size_of(profile, s->depth);
    const size_t batch = s->batch ? (size_t)s->batch * profile->compute_units : 1;
    return (ek_product){
        1.0 / 64,
        ek_structured(dense(type, rows, depth, batch), s->symmetric ? EK_HERMITIAN : EK_GENERAL),
        dense(type, depth, columns, batch), 0, dense(type, rows, columns, batch)};
}

ekiln_status ek_tune_general(ek_arena *arena, kg_type type)
{
    const kg_profile *profile = arena->stream.profile;
    for (size_t tile_class = 0; tile_class < EK_TILE_CLASSES; tile_class++) {
        size_t count = 0;
        /* The solvers have no types of 16 bits. */
        for (const shape *s = SHAPES;
             s < SHAPES + sizeof SHAPES / sizeof *SHAPES && count < EK_MOST_SAMPLES; s++) {
            arena->samples[count] = product_of(profile, type, s);
            count += (s->symmetric || kg_bytes(type) > 2) &&
                     ek_tile_class(profile, &arena->samples[count]) == tile_class;
        }
        char name[EK_TUNING_WORDS];
        ek_name_tile_class(name, type, tile_class);
        /* One shape cannot speak for a class. */
        if (count >= 2)
            EK_TRY(ek_tune_products(arena, name, count, false));
    }
    return EKILN_OK;
}
