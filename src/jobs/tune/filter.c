#include "src/jobs/tune/filter.h"

#include "src/blas/packed.h"
#include "src/blas/speed.h"

#include <math.h>

/* Sizes are counted in blocks along a side, and follow the number of compute units. */
typedef enum sample {
    NONE,
    ONE_BLOCK,
    QUARTER_FULL,
    NEARLY_HALF_FULL,
    OVER_HALF_FULL,
    NEARLY_FULL,
    JUST_OVERFULL,
    TWICE_FULL,
    LARGEST,
    BATCH, /* of single blocks */
    SAMPLES
} sample;

enum {
    LONGEST_SIDE = 32,
    MOST_SAMPLES = 4
};

static double side_within(double blocks)
{
    return fmax(1, floor((sqrt(8 * blocks + 1) - 1) / 2));
}

static ek_product product_of(const kg_profile *profile, kg_format format, sample which)
{
    const double units = profile->compute_units, half = side_within(units / 2),
                 full = side_within(units);
    const double sides[SAMPLES] = {
        0,    1,        side_within(units / 4),     half,         half + 1,
        full, full + 1, side_within(2 * units) + 2, 2 * full + 4, 1};
    ek_matrix m =
        ek_packed_matrix(NULL, format, KG_BLOCK * (size_t)fmin(sides[which], LONGEST_SIDE));
    if (which == BATCH)
        m = ek_batched(m, (size_t)fmin(4 * units, pow(fmin(sides[LARGEST], LONGEST_SIDE), 2)),
                       m.rows * m.columns);
    return (ek_product){1.0 / 64, m, m, 0.5, m};
}

static ekiln_status hold(ek_arena *arena, kg_format format, const char *topic,
                         const sample samples[MOST_SAMPLES], bool by_kernel)
{
    size_t count = 0;
    for (; count < MOST_SAMPLES && samples[count]; count++)
        arena->samples[count] = product_of(arena->stream.profile, format, samples[count]);
    char name[EK_TUNING_WORDS];
    ek_name_filter_choice(name, format, topic);
    return ek_tune_products(arena, name, count, by_kernel);
}

ekiln_status ek_tune_filter(ek_arena *arena, ekiln_precision precision)
{
    static const sample fillings[EK_FILLINGS][MOST_SAMPLES] = {
        {ONE_BLOCK, QUARTER_FULL, NEARLY_HALF_FULL},
        {OVER_HALF_FULL, NEARLY_FULL},
        {JUST_OVERFULL, TWICE_FULL, LARGEST, BATCH}};
    const kg_format format = ek_format_for(precision);
    /* Halves meet FMAs only where their precision is forced. */
    for (size_t i = 0; i < EK_FILLINGS && precision >= EKILN_PRECISION_SINGLE; i++)
        EK_TRY(hold(arena, format, EK_FILLING_TOPICS[i], fillings[i], false));
    EK_TRY(hold(arena, format, "engine",
                (sample[MOST_SAMPLES]){LARGEST, JUST_OVERFULL, QUARTER_FULL}, true));
    const ek_contest *c = &arena->contest;
    for (kg_loop loop = 0; loop < KG_LOOPS && c->candidates; loop++)
        ek_tune_speed(&arena->tuner->found, loop, format, 0);
    for (size_t i = 0; i < c->candidates; i++)
        ek_tune_speed(&arena->tuner->found, arena->choices[i].kernel->loop, format,
                      1e3 * pow((double)arena->samples->c.rows, 3) / c->ms[i][0]);
    return EKILN_OK;
}
