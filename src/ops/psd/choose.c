#include "src/ops/psd/choose.h"

#include "src/ops/psd/exact.h"
#include "src/ops/psd/filter.h"
#include "src/ops/psd/shortcut.h"

#include <math.h>

static const double LAUNCH_SECONDS = 1e-5;
static const double RITZ_SECONDS = 6e-4;
static const double TYPICAL_ITERATIONS = 7;

/* The exact rung takes about a launch for each row, and the time of so many tiled products. */
static const double EXACT_PRODUCTS = 9;

/* A rung that does not fit is tried only if it is the first, so that its error names the need. */
static size_t usable_rungs(const ekiln_psd *plan, kg_storage *rungs)
{
    size_t count = 0;
    for (kg_storage storage = 0; storage < KG_STORAGES; storage++)
        if (ek_plan_method(plan, storage) != EK_METHODS &&
            (count == 0 || ek_plan_affords(plan, storage, 0)))
            rungs[count++] = storage;
    return count;
}

ek_design ek_choose_filter(const ekiln_psd *plan, const ek_density *density,
                           const ek_demand *demand)
{
    kg_storage rungs[KG_STORAGES];
    const size_t count = usable_rungs(plan, rungs);
    ek_design design = {.error = INFINITY};
    for (size_t i = 0; i < count && design.error > demand->target; i++) {
        const bool hopeless = ek_rung_noise(rungs[i], 1) * density->norm > demand->target;
        if (rungs[i] >= demand->lowest && (!hopeless || i + 1 == count))
            design = ek_design_filter(density, rungs[i], demand->target,
                                      rungs[i] == demand->lowest ? demand->min_depth : 0);
    }
    return design;
}

ek_design ek_choose_proof(const ekiln_psd *plan, const ek_density *density)
{
    /* The sketch's inner end is not a bound, so leave it some room. */
    const double smallest = fmax(plan->spectrum.low, -plan->spectrum.high) / 2;
    kg_storage rungs[KG_STORAGES];
    const size_t count = smallest > density->radius / 1024 ? usable_rungs(plan, rungs) : 0;
    for (size_t i = 0; i < count; i++) {
        const ek_design design = ek_design_proof(density, rungs[i], smallest);
        if (ek_design_can_prove(&design))
            return design;
    }
    return (ek_design){0};
}

static double product_seconds(const ekiln_psd *plan, kg_storage storage)
{
    const double speed =
        ek_method_speed(plan->stream.context, ek_plan_method(plan, storage), storage);
    return pow((double)plan->order, 3) / speed + LAUNCH_SECONDS;
}

static double filter_seconds(const ekiln_psd *plan, const ek_design *design, double target)
{
    if (design->error > target)
        return INFINITY;
    const double each = product_seconds(plan, design->storage);
    const ek_shortcut *shortcut = &design->shortcut;
    return shortcut->depth ? ek_filter_products(shortcut->depth) * each +
                                 ek_shortcut_seconds(shortcut, (double)plan->order, each)
                           : ek_filter_products(design->depth) * each;
}

ek_design ek_choose_shortcut(const ekiln_psd *plan, const ek_density *density,
                             const ek_design *design, double target)
{
    return ek_plan_shortcut(density, design, target, product_seconds(plan, design->storage));
}

/* A tuning does not time the exact rung, so that may gain no more from one than the filter does. */
static double exact_speed(const ekiln_psd *plan, kg_storage storage)
{
    const ekiln_context *context = plan->stream.context;
    const kg_profile *profile = plan->stream.profile;
    const ek_method method = ek_plan_method(plan, storage);
    const double gain =
        ek_method_speed(context, method, storage) / ek_guessed_speed(profile, method, storage);
    return fmin(ek_method_speed(context, EK_TILED, ek_plan_widest(plan)),
                gain * ek_guessed_speed(profile, EK_TILED, ek_plan_widest(plan)));
}

bool ek_exact_is_cheaper(const ekiln_psd *plan, const ek_design *design)
{
    const double n = (double)plan->order;
    const double speed = exact_speed(plan, design->storage);
    return plan->options.engine == EKILN_ENGINE_AUTO && ek_exact_is_open(plan) &&
           n * (LAUNCH_SECONDS + EXACT_PRODUCTS * n * n / speed) <
               filter_seconds(plan, design, INFINITY);
}

/* Thin products reach about half the speed of the tiled engine. */
static double thin_seconds(const ekiln_psd *plan, size_t vectors, kg_storage storage)
{
    return 4 * pow((double)plan->order, 2) * (double)vectors /
               ek_method_speed(plan->stream.context, EK_TILED, storage) +
           LAUNCH_SECONDS;
}

bool ek_deflation_pays(const ekiln_psd *plan, const ek_outliers *outliers, const ek_design *design,
                       const ek_demand *demand)
{
    if (outliers->block == 0)
        return false;
    const double plain = filter_seconds(plan, design, demand->target);
    const double search =
        TYPICAL_ITERATIONS * (thin_seconds(plan, outliers->block, KG_DOUBLE) + RITZ_SECONDS) +
        plan->options.sketch_steps * thin_seconds(plan, plan->options.sketch_probes, KG_SINGLE);
    if (search >= plain)
        return false;
    if (isinf(plain) || outliers->rest_radius == 0)
        return true;
    ek_density rest;
    ek_density_fill(&rest, &plan->spectrum, plan->order, 1.25 * outliers->rest_radius,
                    outliers->rest_norm);
    const ek_design deflated = ek_choose_filter(plan, &rest, demand);
    return search + filter_seconds(plan, &deflated, demand->target) < plain;
}
