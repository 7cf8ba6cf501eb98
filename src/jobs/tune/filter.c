/* The contests of one rung: the tiled method's geometry for each class of sizes, and then the
 * methods against each other. */
#include "src/blas/engine.h"
#include "src/blas/self_test.h"
#include "src/jobs/numbers.h"
#include "src/jobs/tune/contest.h"

#include <eigenkiln/psd.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Sizes are counted in blocks along a side, and follow the number of compute units. */
typedef enum sample {
    ONE_BLOCK,
    QUARTER_FULL,
    NEARLY_HALF_FULL,
    OVER_HALF_FULL,
    NEARLY_FULL,
    JUST_OVERFULL,
    TWICE_FULL,
    LARGEST,
    CROWD, /* a batch of single blocks */
    SAMPLES
} sample;

enum {
    LONGEST_SIDE = 32
};

typedef struct rung {
    ek_tuner *tuner;
    kg_storage storage;
    ek_stream stream;
    ek_multiplier multipliers[SAMPLES];
    size_t crowd;
    ek_buffer matrices[3];

    const sample *samples; /* of the present contest, as are the next two */
    ek_method methods[EK_MOST_CANDIDATES];
    ek_rung_tuning tunings[EK_MOST_CANDIDATES];
} rung;

static size_t side_within(double blocks)
{
    return (size_t)fmax(1, (sqrt(8 * blocks + 1) - 1) / 2);
}

static void choose_sizes(rung *r)
{
    const double units = r->stream.profile->compute_units;
    const size_t half = side_within(units / 2), full = side_within(units);
    const size_t sides[SAMPLES] = {
        1,        side_within(units / 4),     half,         half + 1, full,
        full + 1, side_within(2 * units) + 2, 2 * full + 4, 1};
    for (sample i = 0; i < SAMPLES; i++)
        r->multipliers[i] = (ek_multiplier){
            &r->stream, KG_BLOCK * (sides[i] < LONGEST_SIDE ? sides[i] : LONGEST_SIDE),
            (size_t)units};
    r->crowd = (size_t)fmin(4 * units, pow((double)r->multipliers[LARGEST].order / KG_BLOCK, 2));
}

static void fill_matrices(rung *r)
{
    static const ekiln_dtype types[KG_STORAGES] = {EKILN_F16, EKILN_F16, EKILN_F32, EKILN_F64};
    const size_t bytes = kg_storage_bytes(r->storage, r->multipliers[LARGEST].order);
    for (size_t i = 0; i < 2 && !r->matrices[i].memory; i++)
        ek_send_noise(&r->stream, &r->matrices[i], types[r->storage],
                      bytes / ekiln_dtype_bytes(types[r->storage]));
    ek_reserve(&r->stream, &r->matrices[2], bytes);
}

static ekiln_status check(void *subject, size_t candidate)
{
    rung *r = subject;
    r->stream.context->tuning.rungs[r->storage] = r->tunings[candidate];
    return ek_self_test(&r->stream, r->methods[candidate], r->storage);
}

static void enqueue(void *subject, size_t candidate, size_t index)
{
    rung *r = subject;
    r->stream.context->tuning.rungs[r->storage] = r->tunings[candidate];
    ek_multiply(&r->multipliers[r->samples[index]],
                &(ek_product){r->methods[candidate], r->storage, r->matrices[0].memory,
                              r->matrices[1].memory, r->matrices[1].memory, r->matrices[2].memory,
                              1.0 / 64, 0.5, 0, r->samples[index] == CROWD ? r->crowd : 1});
}

/* False if the options leave it out. */
static bool open_contest(rung *r, ek_contest *c, const char *topic, const sample *samples,
                         size_t count)
{
    *c = (ek_contest){.stream = &r->stream, .samples = count, .subject = r, check, enqueue};
    snprintf(c->name, sizeof c->name, "filter %s %s %s", r->storage == KG_DOUBLE ? "f64" : "f32",
             ekiln_precision_name((ekiln_precision)(EKILN_PRECISION_HALF + r->storage)), topic);
    if (!ek_wants_contest(r->tuner, c->name))
        return false;
    r->samples = samples;
    fill_matrices(r);
    return true;
}

static ekiln_status tune_geometry(rung *r, size_t block_class)
{
    static const struct {
        const char *topic;
        size_t count;
        sample samples[4];
    } classes[EK_BLOCK_CLASSES] = {
        {"tile small", 3, {ONE_BLOCK, QUARTER_FULL, NEARLY_HALF_FULL}},
        {"tile medium", 2, {OVER_HALF_FULL, NEARLY_FULL}},
        {"tile large", 4, {JUST_OVERFULL, TWICE_FULL, LARGEST, CROWD}},
    };
    ek_contest c;
    if (!open_contest(r, &c, classes[block_class].topic, classes[block_class].samples,
                      classes[block_class].count))
        return EKILN_OK;
    const kg_profile *profile = r->stream.profile;
    const kg_tiled_geometry usual = kg_tiled_geometry_of(profile, &(kg_product_spec){r->storage});
    for (unsigned i = 0; i < KG_TILED_GEOMETRIES; i++) {
        const kg_tiled_geometry g =
            kg_tiled_geometry_of(profile, &(kg_product_spec){r->storage, i});
        if (i > 0 && memcmp(&g, &usual, sizeof g) == 0)
            continue;
        r->methods[c.candidates] = EK_TILED;
        r->tunings[c.candidates] = (ek_rung_tuning){.geometries = {i, i, i}};
        snprintf(c.labels[c.candidates++], sizeof *c.labels, "%ux%ux%u%s", g.side, g.side, g.depth,
                 g.staggered      ? " staggered"
                 : g.buffers == 2 ? " two-buffer"
                 : g.prefetches   ? " prefetching"
                                  : "");
    }
    EK_TRY(ek_hold_contest(r->tuner, &c));
    r->tuner->found.rungs[r->storage].geometries[block_class] = *r->tunings[c.winner].geometries;
    return EKILN_OK;
}

static void enter_method(rung *r, ek_contest *c, ek_method method)
{
    r->methods[c->candidates] = method;
    r->tunings[c->candidates] = r->tuner->found.rungs[r->storage];
    snprintf(c->labels[c->candidates++], sizeof *c->labels, "%s%s",
             ekiln_engine_name(ek_method_engine(method)), method == EK_WGMMA ? " wgmma" : "");
}

static ekiln_status tune_method(rung *r)
{
    static const sample samples[] = {LARGEST, JUST_OVERFULL, QUARTER_FULL};
    ek_contest c;
    if (!open_contest(r, &c, "engine", samples, sizeof samples / sizeof *samples))
        return EKILN_OK;
    ek_rung_tuning *found = &r->tuner->found.rungs[r->storage];
    const size_t order = r->multipliers[LARGEST].order;
    r->stream.context->tuning.rungs[r->storage] = (ek_rung_tuning){0};
    memset(found->megaflops, 0, sizeof found->megaflops);
    enter_method(r, &c, ek_method_proven(&r->stream, EKILN_ENGINE_AUTO, order, r->storage));
    for (ek_method method = 0; method < EK_METHODS; method++)
        if (method != *r->methods && ek_method_serves(r->stream.profile, method, order, r->storage))
            enter_method(r, &c, method);
    EK_TRY(ek_hold_contest(r->tuner, &c));
    found->leader = c.winner ? 1 + r->methods[c.winner] : 0;
    for (size_t i = 0; i < c.candidates; i++)
        found->megaflops[r->methods[i]] =
            (uint32_t)fmin(UINT32_MAX, pow((double)order, 3) / (1e3 * c.ms[i][0]));
    return EKILN_OK;
}

static ekiln_status hold_contests(rung *r)
{
    choose_sizes(r);
    /* Halves meet the tiled method only where their precision is forced. */
    for (size_t i = 0; i < EK_BLOCK_CLASSES && r->storage >= KG_SINGLE; i++)
        EK_TRY(tune_geometry(r, i));
    return tune_method(r);
}

ekiln_status ek_tune_rung(ek_tuner *tuner, kg_storage storage)
{
    rung r = {tuner, storage};
    EK_TRY(ek_stream_create(&r.stream, tuner->context, UINT64_MAX));
    const ekiln_status status = hold_contests(&r);
    ek_stream_destroy(&r.stream);
    return status;
}
