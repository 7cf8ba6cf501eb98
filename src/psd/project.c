#include "src/psd/project.h"

#include "src/product/engine.h"
#include "src/psd/check.h"
#include "src/psd/choose.h"
#include "src/psd/exact.h"
#include "src/psd/sketch.h"

#include <float.h>
#include <math.h>

enum {
    MAX_ATTEMPTS = 16
};

/* Designs aim this far inside the bound, because a miss costs a whole attempt. */
static const double AIM = 0.92;

/* A deeper filter must bring the error down to this part of the last one's to earn another. */
static const double PROGRESS = 0.7;

typedef struct attempt {
    ek_design design;
    ek_filtered filtered;
    ek_findings findings;
    double error, bound;
    double fixed_error; /* the part that nothing can lower */
} attempt;

typedef struct projection {
    ekiln_psd *plan;
    const ek_problem *problem;
    ekiln_psd_report *report;
    double lap_start;

    bool may_deflate;
    ek_deflation deflation;
    ek_packed packed; /* what the plan's first matrix holds now */
    ek_density density;
    ek_demand demand;
    double radius_growth;
    attempt last;
    ek_design best; /* with the error that was measured */
} projection;

static void lap(projection *p, double *total_ms)
{
    const double now = ek_stream_now_ms(&p->plan->stream);
    *total_ms += now - p->lap_start;
    p->lap_start = now;
}

static bool is_deflated(const projection *p)
{
    return p->deflation.term.v.count > 0;
}

static const ek_packed *pack(projection *p, kg_storage storage)
{
    if (!p->packed.memory || p->packed.storage != storage) {
        /* A deflated matrix's norm is only an estimate. */
        const double entry_bound = is_deflated(p) ? 2 * p->deflation.norm : 2;
        p->packed = ek_plan_packed(p->plan, storage, entry_bound);
        ek_pack(&p->plan->stream, &p->problem->b, &p->deflation.term, &p->packed);
    }
    return &p->packed;
}

static void aim(projection *p, const ek_parts *parts, double error)
{
    const double bound = ek_error_bound(p->problem, parts, error);
    const double fixed = hypot(ek_unavoidable_error(p->problem, parts), p->deflation.error);
    p->demand.target = AIM * sqrt(fmax(bound * bound - fixed * fixed, fixed * fixed / 4));
}

/* Sketches the matrix as it is now deflated, and starts the search for a filter afresh. */
static ekiln_status sketch(projection *p)
{
    ekiln_psd *plan = p->plan;
    const ek_spectrum *spectrum = &plan->spectrum;
    EK_TRY(ek_progress(plan, p->problem, "sketch", 0.05));
    p->packed.memory = NULL;
    EK_TRY(ek_sketch(plan, pack(p, KG_HALF), p->problem->seed + 1));
    const double norm = is_deflated(p) ? p->deflation.norm : p->problem->norm;
    const double extent =
        fmax(fmax(spectrum->high, -spectrum->low), norm / sqrt((double)plan->options.order) / 2);
    ek_density_fill(&p->density, spectrum, plan->options.order, plan->radius_margin * extent, norm);

    ek_parts parts = {ek_spectrum_side_norm(spectrum, 1), ek_spectrum_side_norm(spectrum, -1)};
    for (const ek_node *node = spectrum->nodes; node < spectrum->nodes + spectrum->node_count;
         node++)
        parts.positive_trace += node->count * fmax(0, node->value);
    ek_deflation_restore_parts(&p->deflation, &parts);
    p->demand = (ek_demand){0};
    aim(p, &parts, 0);
    p->best = (ek_design){.error = INFINITY};
    p->radius_growth = 1.1;
    lap(p, &p->report->sketch_ms);
    return EKILN_OK;
}

static ekiln_status deflate(projection *p, const ek_outliers *outliers)
{
    p->may_deflate = false;
    /* The target is still a guess, and iterations are cheap. */
    EK_TRY(ek_deflate(p->plan, p->problem, outliers, p->demand.target / 30, &p->deflation));
    lap(p, &p->report->deflate_ms);
    return sketch(p);
}

static ekiln_status run_attempt(projection *p, const ek_design *design)
{
    ekiln_psd *plan = p->plan;
    const ek_problem *problem = p->problem;
    attempt *now = &p->last;
    lap(p, &p->report->design_ms);
    *now = (attempt){.design = *design, .filtered.matrix = *pack(p, design->storage)};
    EK_TRY(ek_filter(plan, problem, &now->design, &now->filtered));
    EK_TRY(ek_stream_wait(&plan->stream));
    p->report->products += ek_filter_products(design);
    p->report->attempts++;
    lap(p, &p->report->filter_ms);

    /* A check in f32 has rounding of its own, which it would count as the filter's. */
    const bool fine =
        is_deflated(p) || design->storage == KG_DOUBLE ||
        (design->storage != KG_HALF && p->demand.target < 30 * FLT_EPSILON * problem->norm);
    const ek_check check = {&p->deflation, &now->design, &now->filtered,
                            problem->seed + 1 + p->report->attempts,
                            fine && plan->stream.profile->has_f64};
    const ek_findings *found = &now->findings;
    EK_TRY(ek_progress(plan, problem, "check", 0.9));
    EK_TRY(ek_run_check(plan, problem, &check, &now->findings));
    now->fixed_error = ek_unavoidable_error(problem, &found->parts);
    now->error = found->diverged ? INFINITY
                                 : hypot(hypot(found->unconverged, found->rounding),
                                         hypot(now->fixed_error, p->deflation.error));
    now->bound = found->diverged ? 0 : ek_error_bound(problem, &found->parts, now->error);
    if (found->definite) {
        now->findings.parts = found->definite > 0
                                  ? (ek_parts){problem->norm, 0, found->parts.positive_trace, 0}
                                  : (ek_parts){0, problem->norm, 0, 0};
        now->error = now->fixed_error = problem->input_error;
        now->bound = ek_error_bound(problem, &found->parts, 0);
    }
    ek_log(plan->stream.context, EKILN_LOG_DEBUG,
           "%s, %u stages, gap %.1e, %zu deflated: predicted %.2e, unconverged %.2e, rounding "
           "%.2e, deflation %.2e, bound %.2e of the norm",
           ekiln_precision_name(ek_precision_of(design->storage)), design->depth, design->gap,
           p->deflation.term.v.count, design->error / p->density.norm,
           found->unconverged / p->density.norm, found->rounding / p->density.norm,
           p->deflation.error / p->density.norm, now->bound / p->density.norm);
    lap(p, &p->report->check_ms);
    return EKILN_OK;
}

/* After a miss, changes what the next design is asked for. `was_proof` says that the last filter
 * was not meant to meet the bound. */
static ekiln_status reconsider(projection *p, bool was_proof)
{
    const attempt *last = &p->last;
    const ek_findings *found = &last->findings;
    if (found->diverged) {
        ek_density_fill(&p->density, &p->plan->spectrum, p->plan->options.order,
                        p->density.radius * p->radius_growth, p->density.norm);
        p->radius_growth *= p->radius_growth;
        return EKILN_OK;
    }
    if (p->deflation.error > PROGRESS * last->bound &&
        p->deflation.error > hypot(found->unconverged, found->rounding) &&
        p->deflation.error > last->fixed_error) {
        p->deflation = (ek_deflation){0};
        return sketch(p);
    }
    const bool stalled =
        last->design.storage == p->best.storage && last->error > PROGRESS * p->best.error;
    if (last->error < p->best.error && !was_proof) {
        p->best = last->design;
        p->best.error = last->error;
    }
    aim(p, &found->parts, fmin(last->error, ek_result_norm(p->problem, &found->parts) / 2));
    ek_density_learn(&p->density, &last->design, found->unconverged);
    if (was_proof)
        return EKILN_OK;
    if (!stalled && found->rounding < fmax(p->demand.target, found->unconverged / 4)) {
        p->demand.lowest = last->design.storage;
        p->demand.min_depth = last->design.depth + 1;
        return EKILN_OK;
    }
    const ek_outliers outliers = p->may_deflate ? ek_find_outliers(p->plan) : (ek_outliers){0};
    if (outliers.block)
        return deflate(p, &outliers);
    p->demand.lowest = last->design.storage + 1;
    p->demand.min_depth = 0;
    return EKILN_OK;
}

/* Chooses again whenever a rung's engine fails its self-test. */
static ek_design proven_design(projection *p, bool proof)
{
    ekiln_psd *plan = p->plan;
    for (;;) {
        const ek_design design = proof ? ek_choose_proof(plan, &p->density)
                                       : ek_choose_filter(plan, &p->density, &p->demand);
        const ek_method expected = ek_plan_method(plan, design.storage);
        if (design.depth == 0 || ek_method_proven(&plan->stream, plan->options.engine,
                                                  plan->options.order, design.storage) == expected)
            return design;
    }
}

static bool is_settled(const attempt *last)
{
    return last->error <= last->bound ||
           (last->fixed_error > last->bound && last->error <= 1.5 * last->fixed_error);
}

static ekiln_status search(projection *p)
{
    ek_design design = proven_design(p, true);
    bool is_proof = design.depth > 0;
    if (!is_proof) {
        design = proven_design(p, false);
        const ek_outliers outliers = p->may_deflate ? ek_find_outliers(p->plan) : (ek_outliers){0};
        if (design.depth > 0 && ek_deflation_pays(p->plan, &outliers, &design, &p->demand)) {
            lap(p, &p->report->design_ms);
            EK_TRY(deflate(p, &outliers));
            design = proven_design(p, false);
        }
    }
    if (design.depth == 0)
        return EK_FAIL(EKILN_UNSUPPORTED, "the %s engine failed its self-test: %s",
                       ekiln_engine_name(p->plan->options.engine), ekiln_last_error());
    for (;; is_proof = false) {
        EK_TRY(run_attempt(p, &design));
        if (is_settled(&p->last))
            return EKILN_OK;
        if (p->report->attempts == MAX_ATTEMPTS)
            break;
        EK_TRY(reconsider(p, is_proof));
        design = proven_design(p, false);
        if (design.depth == 0)
            break;
    }
    if (p->best.error < PROGRESS * p->last.error)
        EK_TRY(run_attempt(p, &p->best));
    if (p->last.findings.diverged)
        return EK_FAIL(EKILN_DRIVER_ERROR,
                       "the filter diverged at every radius, so the device computes wrongly");
    return EKILN_OK;
}

static ekiln_status write_result(projection *p)
{
    const ek_findings *found = &p->last.findings;
    ek_operand source = p->problem->b;
    ek_blend blend = {.matrix = p->last.filtered.magnitude, .floor = source.shift};
    EK_TRY(ek_progress(p->plan, p->problem, "write", 0.95));
    if (found->definite > 0) {
        /* Unshifted and unscaled, the copy is exact. */
        blend.operand_weight = 1;
        blend.floor = source.shift = source.exponent = 0;
    } else if (found->definite == 0) {
        EK_TRY(ek_check_fits(p->problem, &found->parts));
        blend.operand_weight = blend.weight = 0.5;
        blend.low_rank = ek_deflation_closing_term(p->plan, &p->deflation);
    }
    ek_unpack(&p->plan->stream, &source, &blend, &p->problem->result);
    EK_TRY(ek_stream_wait(&p->plan->stream));
    lap(p, &p->report->write_ms);
    return EKILN_OK;
}

static void report_spectrum(const ek_spectrum *spectrum, ekiln_psd_report *report)
{
    report->spectrum_low = spectrum->low;
    report->spectrum_high = spectrum->high;
    for (size_t i = 0; i < spectrum->node_count; i++)
        ek_histogram_add(report->histogram, EKILN_PSD_HISTOGRAM_BINS, spectrum->low, spectrum->high,
                         &spectrum->nodes[i]);
}

static ekiln_status project_by_filter(ekiln_psd *plan, ek_problem *problem,
                                      ekiln_psd_report *report)
{
    const ek_problem fresh = *problem;
    projection p = {plan, problem, report, ek_stream_now_ms(&plan->stream),
                    .may_deflate = ek_plan_deflates(plan)};
    EK_TRY(ek_progress(plan, problem, "scan", 0));
    EK_TRY(ek_scan(plan, &problem->b));
    EK_TRY(ek_problem_scale(plan, problem, plan->host_numbers));
    lap(&p, &report->scan_ms);
    if (problem->norm == 0) {
        report->histogram[0] = (double)problem->b.order;
        report->precision = EKILN_PRECISION_EXACT;
        report->estimated_error = problem->input_error;
        report->error_bound = ek_error_bound(problem, &(ek_parts){0}, 0);
        p.last.findings.definite = -1;
        return write_result(&p);
    }
    EK_TRY(sketch(&p));
    report_spectrum(&plan->spectrum, report);
    EK_TRY(search(&p));
    if (!is_settled(&p.last) && plan->options.precision == EKILN_PRECISION_AUTO &&
        problem->b.order <= EK_MAX_EXACT_ORDER &&
        ek_plan_affords(plan, problem->b.f64 ? KG_DOUBLE : KG_SINGLE) &&
        p.last.fixed_error < fmax(p.last.bound, p.last.error / 10)) {
        *problem = fresh;
        return ek_project_exactly(plan, problem, report);
    }
    report->precision = ek_precision_of(p.last.design.storage);
    report->engine = ek_method_engine(ek_plan_method(plan, p.last.design.storage));
    report->stages = p.last.design.depth;
    report->deflated = (uint32_t)p.deflation.term.v.count;
    report->estimated_error = p.last.error;
    report->error_bound = p.last.bound;
    return write_result(&p);
}

ekiln_status ek_project(ekiln_psd *plan, ek_problem *problem, ekiln_psd_report *report)
{
    EK_TRY(ek_plan_starts_exact(plan) ? ek_project_exactly(plan, problem, report)
                                      : project_by_filter(plan, problem, report));
    const bool floor_is_too_small = problem->floor > 0 && report->error_bound == problem->floor / 2;
    report->met = report->estimated_error <= report->error_bound;
    report->estimated_error = ek_unscaled(problem, report->estimated_error);
    report->error_bound = ek_unscaled(problem, report->error_bound);
    report->spectrum_low = ek_unscaled(problem, report->spectrum_low + problem->floor);
    report->spectrum_high = ek_unscaled(problem, report->spectrum_high + problem->floor);
    if (report->met)
        return EKILN_OK;
    if (floor_is_too_small)
        return EK_FAIL(EKILN_MISSED,
                       "min_eigenvalue %g is too small to resolve in matrix %zu: the smallest "
                       "usable one is about %.1e",
                       problem->tolerance.min_eigenvalue, problem->index,
                       3 * report->estimated_error);
    return EK_FAIL(EKILN_MISSED, "the error of matrix %zu is %.2e, and the bound is %.2e",
                   problem->index, report->estimated_error, report->error_bound);
}

ek_operand ek_plan_operand(const ekiln_psd *plan)
{
    const ekiln_psd_options *options = &plan->options;
    return (ek_operand){.order = options->order,
                        .f64 = options->dtype == EKILN_F64 && plan->stream.profile->has_f64,
                        .upper = (options->triangle == EKILN_UPPER) ==
                                 (options->layout == EKILN_ROW_MAJOR)};
}
