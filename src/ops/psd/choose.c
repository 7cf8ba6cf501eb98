#include "src/ops/psd/choose.h"

#include "src/blas/speed.h"
#include "src/ops/psd/exact.h"
#include "src/spectral/correction.h"
#include "src/spectral/sign.h"

#include <math.h>

static const double TYPICAL_ITERATIONS = 7;

/* One that does not fit is tried only if it is the first, so that its error names the need. */
size_t ek_usable_precisions(const ekiln_psd *plan, ekiln_precision usable[EKILN_PRECISION_DOUBLE])
{
    size_t count = 0;
    for (ekiln_precision precision = EKILN_PRECISION_HALF; precision <= EKILN_PRECISION_DOUBLE;
         precision++)
        if (ek_plan_kernel(plan, precision) &&
            (count == 0 ||
             (plan->highest ? precision <= plan->highest : ek_plan_affords(plan, precision, 0))))
            usable[count++] = precision;
    return count;
}

ek_design ek_choose_filter(const ekiln_psd *plan, const ek_density *density,
                           const ek_demand *demand)
{
    ekiln_precision usable[EKILN_PRECISION_DOUBLE];
    const size_t count = ek_usable_precisions(plan, usable);
    ek_design design = {.error = INFINITY};
    for (size_t i = 0; i < count && design.error > demand->target; i++) {
        const bool hopeless = ek_rounding_noise(usable[i], 1) * density->norm > demand->target;
        if (usable[i] >= demand->lowest && (!hopeless || i + 1 == count))
            design = ek_design_filter(density, usable[i], demand->target,
                                      usable[i] == demand->lowest ? demand->min_depth : 0);
    }
    return design;
}

ek_design ek_choose_certificate(const ekiln_psd *plan, const ek_density *density)
{
    /* The sketch's inner end is not a bound, so leave it some room. */
    const double smallest = fmax(plan->work.spectrum.low, -plan->work.spectrum.high) / 2;
    ekiln_precision usable[EKILN_PRECISION_DOUBLE];
    const size_t count = smallest > density->radius / 1024 ? ek_usable_precisions(plan, usable) : 0;
    for (size_t i = 0; i < count; i++) {
        const ek_design design = ek_design_certificate(density, usable[i], smallest);
        if (ek_design_can_prove(&design))
            return design;
    }
    return (ek_design){0};
}

static double speed_of(const ekiln_psd *plan, kg_loop loop, ekiln_precision precision)
{
    return ek_speed(plan->stream.context, loop, ek_format_for(precision));
}

static double product_seconds(const ekiln_psd *plan, ekiln_precision precision)
{
    return pow((double)plan->order, 3) /
               speed_of(plan, ek_plan_kernel(plan, precision)->loop, precision) +
           plan->stream.profile->costs->launch;
}

static double filter_seconds(const ekiln_psd *plan, const ek_design *design, double target)
{
    if (design->error > target)
        return INFINITY;
    const double each = product_seconds(plan, design->precision);
    const ek_correction *correction = &design->correction;
    return correction->depth ? ek_filter_products(correction->depth) * each +
                                   ek_correction_seconds(plan->stream.profile->costs, correction,
                                                         (double)plan->order, each)
                             : ek_filter_products(design->depth) * each;
}

ek_design ek_choose_correction(const ekiln_psd *plan, const ek_density *density,
                               const ek_design *design, double target)
{
    ek_design chosen = ek_plan_correction(plan->stream.profile->costs, density, design, target,
                                          product_seconds(plan, design->precision));
    /* Its kernels come on top of the filter's, so a dry run always takes it. */
    if (plan->stream.is_dry && ek_has_corrections(design->precision, density->order))
        chosen.correction = (ek_correction){1, 1};
    return chosen;
}

/* A tuning does not time the exact solver, so that may gain no more from one than the filter does.
 */
static double exact_speed(const ekiln_psd *plan, ekiln_precision precision)
{
    const kg_profile *profile = plan->stream.profile;
    const kg_loop loop = ek_plan_kernel(plan, precision)->loop;
    const double gain =
        speed_of(plan, loop, precision) / ek_guessed_speed(profile, loop, ek_format_for(precision));
    return fmin(speed_of(plan, KG_FMA, ek_plan_widest(plan)),
                gain * ek_guessed_speed(profile, KG_FMA, ek_format_for(ek_plan_widest(plan))));
}

/* That takes about a launch for each row. */
bool ek_exact_is_cheaper(const ekiln_psd *plan, const ek_design *design)
{
    const kg_costs *costs = plan->stream.profile->costs;
    const double n = (double)plan->order;
    return plan->options.engine == EKILN_ENGINE_AUTO && ek_exact_is_open(plan) &&
           n * (costs->launch +
                costs->eigh_products * n * n / exact_speed(plan, design->precision)) <
               filter_seconds(plan, design, INFINITY);
}

/* Thin products reach about half the speed of the tiled engine. */
static double thin_seconds(const ekiln_psd *plan, size_t vectors, ekiln_precision precision)
{
    return 4 * pow((double)plan->order, 2) * (double)vectors / speed_of(plan, KG_FMA, precision) +
           plan->stream.profile->costs->launch;
}

bool ek_deflation_pays(const ekiln_psd *plan, const ek_outliers *outliers, const ek_design *design,
                       const ek_demand *demand)
{
    const double plain = filter_seconds(plan, design, demand->target);
    const double search =
        TYPICAL_ITERATIONS * (thin_seconds(plan, outliers->block, EKILN_PRECISION_DOUBLE) +
                              plan->stream.profile->costs->lobpcg_step) +
        plan->options.sketch_steps *
            thin_seconds(plan, plan->options.sketch_probes, EKILN_PRECISION_SINGLE);
    if (search >= plain)
        return false;
    if (isinf(plain) || outliers->rest_radius == 0)
        return true;
    ek_density rest;
    ek_density_fill(&rest, &plan->work.spectrum, plan->order, 1.25 * outliers->rest_radius,
                    outliers->rest_norm);
    const ek_design deflated = ek_choose_filter(plan, &rest, demand);
    return search + filter_seconds(plan, &deflated, demand->target) < plain;
}
