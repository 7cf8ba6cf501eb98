/* The contests of the general product in one type: for each class of shapes, every square tile on
 * FMAs and on matrix units. */
#include "src/blas/general.h"
#include "src/blas/engine.h"
#include "src/blas/self_test.h"
#include "src/jobs/numbers.h"
#include "src/jobs/tune/contest.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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

typedef struct tiles {
    ek_tuner *tuner;
    kg_element element;
    ek_stream stream;
    ek_buffer matrices[3];
    ek_general samples[EK_MOST_SAMPLES]; /* of the present contest, as are the next two */
    ek_tile_tuning choices[EK_MOST_CANDIDATES];
    ek_tiling tilings[EK_MOST_CANDIDATES];
} tiles;

static size_t size_of(const kg_profile *profile, double size)
{
    const double full = 128 * fmin(16, fmax(3, ceil(sqrt(profile->compute_units))));
    return (size_t)(size < 4 ? 8 * ceil(size * full / 8) : size);
}

/* Its matrices have no memory yet. */
static ek_general product_of(const tiles *t, const shape *s)
{
    const kg_profile *profile = t->stream.profile;
    const size_t rows = size_of(profile, s->rows), columns = size_of(profile, s->columns);
    const size_t depth = size_of(profile, s->depth);
    return (ek_general){t->element,
                        rows,
                        columns,
                        depth,
                        s->batch ? (size_t)s->batch * profile->compute_units : 1,
                        {NULL, 0, depth, 1, rows * depth},
                        {NULL, 0, 1, columns, depth * columns},
                        {NULL, 0, columns, 1, rows * columns},
                        s->symmetric ? KG_X_SYMMETRIC : 0,
                        .alpha = 1.0 / 64};
}

/* Only symm has types of 16 bits. */
static size_t gather_samples(tiles *t, size_t tile_class)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES && count < EK_MOST_SAMPLES; i++) {
        t->samples[count] = product_of(t, &SHAPES[i]);
        count += (SHAPES[i].symmetric || t->element <= KG_ELEMENT_F64) &&
                 ek_tile_class(t->stream.profile, &t->samples[count]) == tile_class;
    }
    return count;
}

static void fill_matrices(tiles *t, size_t samples)
{
    const ekiln_dtype dtype = (ekiln_dtype)t->element;
    for (ek_general *p = t->samples; p < t->samples + samples; p++) {
        const size_t counts[] = {p->batch * p->x.stride, p->batch * p->y.stride,
                                 p->batch * p->c.stride};
        for (size_t i = 0; i < 3; i++)
            if (counts[i] * ekiln_dtype_bytes(dtype) > t->matrices[i].bytes)
                ek_send_noise(&t->stream, &t->matrices[i], dtype, counts[i]);
    }
    for (ek_general *p = t->samples; p < t->samples + samples; p++) {
        p->x.memory = t->matrices[0].memory;
        p->y.memory = t->matrices[1].memory;
        p->c.memory = t->matrices[2].memory;
    }
}

static ekiln_status check(void *subject, size_t candidate)
{
    tiles *t = subject;
    return ek_self_test_general(&t->stream, &t->tilings[candidate]);
}

static void enqueue(void *subject, size_t candidate, size_t sample)
{
    tiles *t = subject;
    ek_launch_general(&t->stream, &t->samples[sample], &t->tilings[candidate]);
}

/* Several sizes may come to one tiling, which enters once. */
static void enter_tile(tiles *t, ek_contest *c, ek_tile_size size, bool on_matrix_units)
{
    const ek_tiling tiling = ek_tiled(t->stream.profile, t->element, size, on_matrix_units);
    for (size_t i = 0; i < c->candidates; i++)
        if (tiling.generator == t->tilings[i].generator &&
            memcmp(&tiling.spec, &t->tilings[i].spec, sizeof tiling.spec) == 0)
            return;
    if (!tiling.generator)
        return;
    const kg_tile *tile = &tiling.spec.tile;
    t->tilings[c->candidates] = tiling;
    t->choices[c->candidates] = (ek_tile_tuning){1 + size, on_matrix_units};
    /* Some kernels choose their own depth. */
    snprintf(c->labels[c->candidates++], sizeof *c->labels, "%ux%u%s%.0u %s", tile->rows,
             tile->columns, tile->depth ? "x" : "", tile->depth,
             on_matrix_units ? "matrix-units" : "tiled");
}

static ekiln_status tune_class(tiles *t, size_t tile_class)
{
    static const char *const names[EK_SQUARE_TILES] = {"large", "medium few", "medium many",
                                                       "small few", "small many"};
    ek_contest c = {.stream = &t->stream,
                    .samples = gather_samples(t, tile_class),
                    .subject = t,
                    check,
                    enqueue};
    snprintf(c.name, sizeof c.name, "general %s %s %s%s", ekiln_dtype_name((ekiln_dtype)t->element),
             names[tile_class / EK_CLASS_KINDS], tile_class & EK_CLASS_DEEP ? "deep" : "shallow",
             tile_class & EK_CLASS_RAGGED ? " ragged" : "");
    /* One shape cannot speak for a class. */
    if (c.samples < 2 || !ek_wants_contest(t->tuner, c.name))
        return EKILN_OK;
    const bool has_units = ek_general_units_proven(&t->stream, t->element);
    enter_tile(t, &c, ek_tile_size_for(t->stream.profile, t->samples),
               has_units && ek_general_units_lead(t->stream.profile, t->element));
    if (c.candidates == 0)
        return EKILN_OK;
    for (int on_matrix_units = has_units; on_matrix_units >= 0; on_matrix_units--)
        for (ek_tile_size size = 0; size <= EK_SMALL_TILE; size++)
            enter_tile(t, &c, size, on_matrix_units);
    fill_matrices(t, c.samples);
    EK_TRY(ek_hold_contest(t->tuner, &c));
    t->tuner->found.tiles[t->element][tile_class] =
        c.winner ? t->choices[c.winner] : (ek_tile_tuning){0};
    return EKILN_OK;
}

ekiln_status ek_tune_general(ek_tuner *tuner, ekiln_dtype dtype)
{
    tiles t = {tuner, (kg_element)dtype};
    EK_TRY(ek_stream_create(&t.stream, tuner->context, UINT64_MAX));
    ekiln_status status = EKILN_OK;
    for (size_t tile_class = 0; tile_class < EK_TILE_CLASSES && status == EKILN_OK; tile_class++)
        status = tune_class(&t, tile_class);
    ek_stream_destroy(&t.stream);
    return status;
}
