#include "src/ops/psd/choose.h"

#include "src/blas/speed.h"
#include "src/ops/psd/exact.h"
#include "src/spectral/correction.h"
#include "src/spectral/sign.h"

#include <math.h>

/* A call may take this many times as long as the exact solver. */
static const double STOP_LOSS = 1.3;

enum {
    USUAL_DEPTH = 8,
    SCOUT_DEPTH = 10,
    SECOND_LEG = 3, /* the stages that going on after a miss takes at the least */
    CHECK_LAUNCHES = 20
};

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
        const bool hopeless = ek_rounding_noise(usable[i]) * density->norm > demand->target;
        const bool is_lowest = usable[i] == demand->lowest;
        if (is_lowest && demand->done)
            design = ek_design_more(density, demand->done, demand->target);
        else if (usable[i] >= demand->lowest && (!hopeless || i + 1 == count))
            design = ek_design_filter(density, usable[i], demand->target,
                                      is_lowest ? demand->min_depth : 0);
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

double ek_filter_seconds(const ekiln_psd *plan, const ek_design *design)
{
    const kg_costs *costs = plan->stream.profile->costs;
    const double each = product_seconds(plan, design->precision);
    return ek_filter_products(design) * each + CHECK_LAUNCHES * costs->launch +
           (design->correction.probes
                ? ek_correction_seconds(costs, &design->correction, (double)plan->order, each)
                : 0);
}

ek_design ek_choose_correction(const ekiln_psd *plan, const ek_density *density,
                               const ek_design *design, const ek_demand *demand, double shortfall)
{
    const kg_costs *costs = plan->stream.profile->costs;
    const double each = product_seconds(plan, design->precision);
    ek_design chosen = design->first
                           ? ek_plan_late_correction(costs, density, demand->done, design,
                                                     shortfall, demand->target, each)
                           : ek_plan_correction(costs, density, design, demand->target, each);
    /* Its kernels come on top of the filter's, so a dry run always takes it. */
    if (plan->stream.is_dry && ek_has_corrections(design->precision, density->order))
        chosen.correction = (ek_correction){1};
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

/* Beside a filter in this precision. Infinite where the plan would not change to it. */
static double exact_seconds(const ekiln_psd *plan, ekiln_precision precision)
{
    const kg_costs *costs = plan->stream.profile->costs;
    const double n = (double)plan->order;
    if (plan->options.engine != EKILN_ENGINE_AUTO || !ek_exact_is_open(plan))
        return INFINITY;
    return costs->dense_call + n * (costs->tridiagonal_column +
                                    costs->eigh_products * n * n / exact_speed(plan, precision));
}

/* A filter that is too dear to give up must leave time to go on after a miss. */
bool ek_exact_is_cheaper(const ekiln_psd *plan, const ek_design *design, double spent)
{
    const double exact = exact_seconds(plan, design->precision);
    const double filter = ek_filter_seconds(plan, design);
    const double second_leg = 3 * SECOND_LEG * product_seconds(plan, design->precision);
    return filter > exact ||
           (spent <= (STOP_LOSS - 1) * exact && spent + filter > (STOP_LOSS - 1) * exact &&
            spent + filter + second_leg > STOP_LOSS * exact);
}

ekiln_precision ek_choose_scout(const ekiln_psd *plan, const ek_design *design, double spent)
{
    ekiln_precision usable[EKILN_PRECISION_DOUBLE];
    if (!ek_has_corrections(design->precision, (double)plan->order) ||
        ek_usable_precisions(plan, usable) < 2)
        return EKILN_PRECISION_AUTO;
    const double scout = 3 * SCOUT_DEPTH * product_seconds(plan, usable[0]);
    return 5 * scout < ek_filter_seconds(plan, design) &&
                   spent + scout < (STOP_LOSS - 1) * exact_seconds(plan, design->precision)
               ? usable[0]
               : EKILN_PRECISION_AUTO;
}

double ek_rival_seconds(const ekiln_psd *plan, double goal, unsigned depth)
{
    ekiln_precision usable[EKILN_PRECISION_DOUBLE];
    const size_t count = ek_usable_precisions(plan, usable);
    size_t i = 0;
    while (i + 1 < count && 3 * ek_rounding_noise(usable[i]) > goal)
        i++;
    if (count == 0)
        return 0;
    const ek_design design = {usable[i], .depth = depth ? depth : USUAL_DEPTH};
    return fmin(ek_filter_seconds(plan, &design), exact_seconds(plan, usable[i]));
}

double ek_affordable_loss(const ekiln_psd *plan, double rival)
{
    ekiln_precision usable[EKILN_PRECISION_DOUBLE];
    const size_t count = ek_usable_precisions(plan, usable);
    return count ? fmin(3 * rival, STOP_LOSS * exact_seconds(plan, usable[count - 1]) - rival) : 0;
}

/* Few vectors keep about two thirds of a product's speed, and still read the whole matrix. */
double ek_thin_seconds(const ekiln_psd *plan, size_t vectors, ekiln_precision precision)
{
    const kg_profile *profile = plan->stream.profile;
    const size_t n = plan->order;
    const ek_matrix set = ek_row_major(NULL, ek_format_for(precision).type, vectors, n, n);
    const ek_product product = {1, set, ek_block(set, 0, 0, n, n), 0, set};
    const kg_loop loop = ek_expected_choice(&plan->work.blas, &product).kernel->loop;
    return (double)n * (double)n *
               fmax(3 * (double)vectors / speed_of(plan, loop, precision),
                    kg_bytes(set.type) / (profile->costs->bandwidth * profile->compute_units)) +
           profile->costs->launch;
}

/* Each step has a product on FMAs and a Ritz problem on the host, for three times the block. */
double ek_deflation_seconds(const ekiln_psd *plan, const ek_outliers *outliers, double goal)
{
    const kg_costs *costs = plan->stream.profile->costs;
    const double basis = 3 * (double)outliers->block, n = (double)plan->order;
    const double steps = log(1 / fmin(goal, 0.01)) / (1 + acosh(outliers->separation));
    return steps * (costs->lobpcg_step + 9 * pow(basis, 3) / costs->host_speed +
                    4 * n * n * basis / speed_of(plan, KG_FMA, ek_plan_widest(plan))) +
           plan->options.sketch_steps *
               ek_thin_seconds(plan, plan->options.sketch_probes, EKILN_PRECISION_SINGLE);
}

bool ek_deflation_pays(const ekiln_psd *plan, const ek_density *density,
                       const ek_outliers *outliers, const ek_design *design,
                       const ek_demand *demand)
{
    const double plain =
        design->error > demand->target ? INFINITY : ek_filter_seconds(plan, design);
    const double search = ek_deflation_seconds(plan, outliers, demand->target / density->norm);
    if (search >= fmin(plain, (STOP_LOSS - 1) / 2 * exact_seconds(plan, design->precision)))
        return false;
    if (isinf(plain) || outliers->rest_radius == 0)
        return true;
    ek_density rest;
    ek_density_fill(&rest, &plan->work.spectrum, plan->order, 1.1 * outliers->rest_radius,
                    outliers->rest_norm);
    const ek_design deflated = ek_choose_filter(plan, &rest, demand);
    return deflated.error <= demand->target && search + ek_filter_seconds(plan, &deflated) < plain;
}
