#include "src/ops/psd/search.h"

#include "src/ops/psd/exact.h"
#include "src/ops/psd/warm.h"
#include "src/spectral/lanczos.h"

#include <math.h>

enum {
    MAX_ATTEMPTS = 16
};

/* Designs aim this far inside the bound, because a miss costs a whole attempt. */
static const double AIM = 0.92;

/* A deeper filter must bring the error down to this part of the last one's to earn another. */
static const double PROGRESS = 0.7;

typedef struct search {
    ekiln_psd *plan;
    const ek_problem *problem;
    ekiln_psd_report *report;
    double lap_start;

    ekiln_precision lowest; /* that a search starts from */
    bool resumed;           /* from the last run's filter */
    bool may_deflate;
    bool may_correct; /* no correction has failed yet */
    ek_deflation deflation;
    ek_packed packed; /* what the plan's first matrix holds now */
    ek_density density;
    ek_demand demand;
    double radius_growth;
    ek_attempt last;
    ek_design best; /* with the error that was measured */
} search;

static void lap(search *s, double *total_ms)
{
    const double now = ek_stream_now_ms(&s->plan->stream);
    *total_ms += now - s->lap_start;
    s->lap_start = now;
}

static bool is_deflated(const search *s)
{
    return s->deflation.term.v.rows > 0;
}

static const ek_packed *pack(search *s, ekiln_precision precision)
{
    if (!s->packed.stored.memory || ek_precision_of(ek_format(&s->packed.stored)) != precision) {
        /* A deflated matrix's norm is only an estimate. */
        const double entry_bound = is_deflated(s) ? 2 * s->deflation.norm : 2;
        s->packed = ek_plan_packed(s->plan, precision, entry_bound);
        ek_pack(&s->plan->stream, &s->problem->b, &s->deflation.term, &s->packed);
    }
    return &s->packed;
}

static void aim(search *s, const ek_parts *parts, double error)
{
    const double bound = ek_error_goal(&s->problem->promise, parts, error);
    const double fixed =
        hypot(ek_unavoidable_error(&s->problem->promise, parts), s->deflation.error);
    s->demand.target = AIM * sqrt(fmax(bound * bound - fixed * fixed, fixed * fixed / 4));
}

/* Sketches the matrix as it is now deflated, and starts the search for a filter afresh. */
static ekiln_status sketch(search *s)
{
    ekiln_psd *plan = s->plan;
    const ek_spectrum *spectrum = &plan->work.spectrum;
    EK_TRY(ek_stream_step(&plan->stream, "sketch", 0.05));
    s->packed.stored.memory = NULL;
    EK_TRY(ek_sketch(&plan->work, pack(s, EKILN_PRECISION_HALF), s->problem->seed + 1));
    const double norm = is_deflated(s) ? s->deflation.norm : s->problem->promise.norm;
    const double extent =
        fmax(fmax(spectrum->high, -spectrum->low), norm / sqrt((double)plan->order) / 2);
    ek_density_fill(&s->density, spectrum, plan->order, plan->radius_margin * extent, norm);

    ek_parts parts = {ek_spectrum_side_norm(spectrum, 1), ek_spectrum_side_norm(spectrum, -1)};
    for (const ek_node *node = spectrum->nodes; node < spectrum->nodes + spectrum->node_count;
         node++)
        parts.positive_trace += node->count * fmax(0, node->value);
    ek_deflation_restore_parts(&s->deflation, &parts);
    s->demand = (ek_demand){.lowest = s->lowest};
    aim(s, &parts, 0);
    s->best = (ek_design){.error = INFINITY};
    s->radius_growth = 1.1;
    lap(s, &s->report->sketch_ms);
    return EKILN_OK;
}

static ek_outliers find_outliers(const search *s)
{
    ek_outliers outliers = s->may_deflate
                               ? ek_find_outliers(&s->plan->work.spectrum, s->plan->order)
                               : (ek_outliers){0};
    outliers.block += s->may_deflate && s->plan->stream.is_dry;
    return outliers;
}

static ekiln_status deflate(search *s, const ek_outliers *outliers)
{
    s->may_deflate = false;
    /* The target is still a guess, and iterations are cheap. */
    const ek_problem *problem = s->problem;
    const ek_search_for wanted = {*outliers, s->demand.target / 30, problem->seed,
                                  problem->warm ? problem->warm->vectors : (ek_matrix){0}};
    EK_TRY(ek_deflate(&s->plan->work, &problem->b, problem->promise.norm, &wanted, &s->deflation));
    lap(s, &s->report->deflate_ms);
    return sketch(s);
}

/* `run` is the design, or one as good that has a correction. */
static ekiln_status run_attempt(search *s, const ek_design *design, const ek_design *run)
{
    ekiln_psd *plan = s->plan;
    const ek_problem *problem = s->problem;
    ek_attempt *now = &s->last;
    lap(s, &s->report->design_ms);
    *now = (ek_attempt){.design = *design, .filtered.matrix = *pack(s, design->precision)};
    ek_iteration iteration = {run, &plan->work.spectrum, problem->seed};
    for (size_t i = 0; i < 3; i++)
        iteration.spare[i] = ek_plan_matrix(plan, i + 1, design->precision).memory;
    EK_TRY(ek_filter(&plan->work, &iteration, &now->filtered));
    EK_TRY(ek_stream_wait(&plan->stream));
    s->report->products += ek_filter_products(now->filtered.stages);
    s->report->attempts++;
    lap(s, &s->report->filter_ms);

    /* A check in f32 has rounding of its own, which it would count as the filter's. */
    const bool fine =
        is_deflated(s) || design->precision == EKILN_PRECISION_DOUBLE ||
        (design->precision != EKILN_PRECISION_HALF &&
         ek_stream_branch(&plan->stream,
                          s->demand.target < 30 * kg_epsilon(KG_F32) * problem->promise.norm));
    const ek_check check = {&problem->b,         &problem->promise,
                            &s->deflation,       &now->design,
                            &now->filtered,      problem->seed + problem->digest,
                            s->report->attempts, fine ? kg_widest(plan->stream.profile) : KG_F32};
    const ek_findings *found = &now->findings;
    EK_TRY(ek_stream_step(&plan->stream, "check", 0.9));
    EK_TRY(ek_run_check(&plan->work, &check, &now->findings));
    if (!plan->stream.is_dry)
        ek_log(plan->stream.context, EKILN_LOG_DEBUG,
               "%s, %u stages, gap %.1e, %zu deflated: predicted %.2e, unconverged %.2e, rounding "
               "%.2e, deflation %.2e, goal %.2e of the norm, by %u probes",
               ekiln_precision_name(design->precision), now->filtered.stages, design->gap,
               s->deflation.term.v.rows, design->error / s->density.norm,
               found->unconverged / s->density.norm, found->rounding / s->density.norm,
               s->deflation.error / s->density.norm, found->goal / s->density.norm, found->probes);
    lap(s, &s->report->check_ms);
    return EKILN_OK;
}

/* After a miss, changes what the next design is asked for. `was_certificate` says that the last
 * filter was not meant to meet the bound. */
static ekiln_status reconsider(search *s, bool was_certificate)
{
    const ek_attempt *last = &s->last;
    const ek_findings *found = &last->findings;
    if (found->diverged) {
        ek_density_fill(&s->density, &s->plan->work.spectrum, s->plan->order,
                        s->density.radius * s->radius_growth, s->density.norm);
        s->radius_growth *= s->radius_growth;
        return EKILN_OK;
    }
    if (s->deflation.error > PROGRESS * found->goal &&
        s->deflation.error > hypot(found->unconverged, found->rounding) &&
        s->deflation.error > found->fixed_error) {
        s->deflation = (ek_deflation){0};
        return sketch(s);
    }
    const bool stalled =
        last->design.precision == s->best.precision && found->error > PROGRESS * s->best.error;
    if (found->error < s->best.error && !was_certificate) {
        s->best = last->design;
        s->best.error = found->error;
    }
    aim(s, &found->parts,
        fmin(found->error, ek_result_norm(&s->problem->promise, &found->parts) / 2));
    ek_density_learn(&s->density, &last->design, found->unconverged);
    if (was_certificate)
        return EKILN_OK;
    if (!stalled && found->rounding < fmax(s->demand.target, found->unconverged / 4)) {
        s->demand.lowest = last->design.precision;
        s->demand.min_depth = last->design.depth + 1;
        return EKILN_OK;
    }
    const ek_outliers outliers = find_outliers(s);
    if (outliers.block)
        return deflate(s, &outliers);
    s->demand.lowest = last->design.precision + 1;
    s->demand.min_depth = 0;
    return EKILN_OK;
}

/* Chooses again whenever a precision's kernel fails its self-test. */
static ek_design tested_design(search *s, bool certifies)
{
    ekiln_psd *plan = s->plan;
    for (;;) {
        const ek_design design = certifies ? ek_choose_certificate(plan, &s->density)
                                           : ek_choose_filter(plan, &s->density, &s->demand);
        if (design.depth == 0)
            return design;
        const ek_product_kernel *expected = ek_plan_kernel(plan, design.precision);
        ek_plan_test_kernel(plan, design.precision);
        if (ek_plan_kernel(plan, design.precision) == expected)
            return design;
    }
}

static bool is_settled(const ek_attempt *last)
{
    const ek_findings *found = &last->findings;
    return ek_is_settled(found->error, found->goal, found->fixed_error);
}

static ekiln_status choose_first(search *s, ek_design *design)
{
    ek_warm *warm = s->problem->warm;
    const ek_outliers outliers = find_outliers(s);
    *design = tested_design(s, false);
    if (design->depth == 0)
        return EKILN_OK;
    const bool deflates =
        outliers.block &&
        ek_stream_branch(&s->plan->stream,
                         (warm && warm->vectors.rows) ||
                             ek_deflation_pays(s->plan, &outliers, design, &s->demand));
    if (deflates) {
        lap(s, &s->report->design_ms);
        EK_TRY(deflate(s, &outliers));
    }
    s->resumed = warm && ek_warm_resume(warm, &s->density, &s->demand);
    if (deflates || s->resumed)
        *design = tested_design(s, false);
    return EKILN_OK;
}

static ekiln_status run_attempts(search *s)
{
    ek_design design = tested_design(s, true);
    bool is_certificate = design.depth > 0;
    if (!is_certificate)
        EK_TRY(choose_first(s, &design));
    if (design.depth == 0)
        return EK_FAIL(EKILN_UNSUPPORTED,
                       "the %s engine failed its self-test, and the log says why",
                       ekiln_engine_name(s->plan->options.engine));
    for (;; is_certificate = false) {
        const ek_design run =
            s->may_correct && !is_certificate
                ? ek_choose_correction(s->plan, &s->density, &design, s->demand.target)
                : design;
        if ((s->last.yields_to_exact =
                 !s->plan->stream.is_dry && ek_exact_is_cheaper(s->plan, &run)))
            return EKILN_OK;
        EK_TRY(run_attempt(s, &design, &run));
        const bool corrected = s->last.filtered.stages < run.depth;
        if (run.correction.depth && !s->last.findings.diverged)
            s->may_correct = corrected && is_settled(&s->last);
        if (is_settled(&s->last))
            return EKILN_OK;
        if (s->report->attempts == MAX_ATTEMPTS)
            break;
        /* The miss may be the correction's, and then says nothing about the design. */
        if (corrected && !s->may_correct)
            continue;
        EK_TRY(reconsider(s, is_certificate));
        design = tested_design(s, false);
        if (design.depth == 0)
            break;
    }
    s->last.yields_to_exact =
        ek_exact_is_open(s->plan) &&
        (s->last.findings.diverged ||
         s->last.findings.fixed_error < fmax(s->last.findings.goal, s->last.findings.error / 10));
    if (s->last.yields_to_exact)
        return EKILN_OK;
    if (s->best.error < PROGRESS * s->last.findings.error)
        EK_TRY(run_attempt(s, &s->best, &s->best));
    if (s->last.findings.diverged)
        return EK_FAIL(EKILN_DRIVER_ERROR,
                       "the filter diverged at every radius, so the device computes wrongly");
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

ekiln_status ek_search(ekiln_psd *plan, const ek_problem *problem, ekiln_psd_report *report,
                       ek_attempt *chosen, ek_deflation *deflation)
{
    ekiln_precision usable[EKILN_PRECISION_DOUBLE] = {0};
    const size_t count = ek_usable_precisions(plan, usable);
    search s = {plan,
                problem,
                report,
                ek_stream_now_ms(&plan->stream),
                .lowest = usable[count ? ek_stream_choose(&plan->stream, 0, count) : 0],
                .may_deflate = ek_plan_deflates(plan),
                .may_correct =
                    !(problem->warm && problem->warm->depth && problem->warm->correction_failed)};
    EK_TRY(sketch(&s));
    report_spectrum(&plan->work.spectrum, report);
    EK_TRY(run_attempts(&s));
    if (problem->warm && s.last.design.depth > 0) {
        ek_warm_keep(problem->warm, &s.last.design, s.last.findings.error, &s.density);
        problem->warm->correction_failed = !s.may_correct;
        if (!s.resumed && report->attempts == 1)
            problem->warm->backoff = (ek_backoff){0};
        ek_warm_keep_vectors(&plan->stream, problem->warm, s.deflation.term.v);
    }
    *chosen = s.last;
    *deflation = s.deflation;
    return EKILN_OK;
}
