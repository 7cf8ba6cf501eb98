/* The public calls of the polar decomposition. */
#include "src/base/numbers.h"
#include "src/ops/batched/host.h"
#include "src/ops/polar/enqueued.h"
#include "src/ops/polar/measured.h"
#include "src/ops/polar/workspace.h"

#include <math.h>
#include <stdlib.h>

/* As the dense solver's, and so that kernels count tiles in 32 bits. */
static const size_t LONGEST_SIDE = (size_t)1 << 30, LARGEST_ORDER = (size_t)1 << 20;

/* Below so many epsilons, the errors cannot be told from the rounding of their measurement. */
static const double LEAST_TOLERANCE = 10;

/* The workspace beyond which operands are not packed. Only their padding could take it there. */
static const double MOST_INPUTS = 6, LEAST_ROOM = 1 << 22;

enum {
    MOST_JACOBI_COLUMNS = 64,
    LEAST_SPLIT_ORDER = 1024, /* packing takes the gain of smaller products */
    JACOBI_SWEEPS = 60
};

#define FIELD(name, words) EK_FIELD(ekiln_polar_options, name, words)

const ek_form EK_POLAR_FORM = {"polar",
                               &(const ekiln_polar_options)EKILN_POLAR_OPTIONS_INIT,
                               2,
                               {FIELD(dtype, EK_REAL_TYPES), FIELD(batch, NULL), FIELD(rows, NULL),
                                FIELD(columns, NULL), FIELD(layout, EK_LAYOUTS),
                                FIELD(method, "auto|jacobi|dense-svd|filter"), FIELD(h, EK_FLAGS),
                                FIELD(rotation, EK_FLAGS), FIELD(steps, NULL)}};

const char *ekiln_polar_method_name(ekiln_polar_method method)
{
    static const char *const names[] = {"auto", "jacobi", "dense-svd", "filter"};
    return (size_t)method < sizeof names / sizeof *names ? names[method] : NULL;
}

/* ---- The steps of a run ---- */

static bool only_enqueues(const void *own)
{
    const ekiln_polar *plan = own;
    return plan->polar.columns > 0 && (plan->options.steps || ek_polar_is_tiny(plan));
}

static ekiln_status vet(void *own)
{
    ekiln_polar *plan = own;
    return plan->first == EKILN_POLAR_JACOBI && !ek_polar_is_tiny(plan)
               ? ek_solver_vet(&plan->solver)
               : EKILN_OK;
}

static ekiln_status explain(const ekiln_polar *plan, size_t item)
{
    if (plan->base.statuses[item] == EKILN_NOT_FINITE)
        return EK_FAIL(EKILN_NOT_FINITE, "matrix %zu has a NaN or an infinity%s", item,
                       plan->options.h ? ", or its H overflows its type" : "");
    return EK_FAIL(
        EKILN_MISSED,
        "matrix %zu has a residual of %.1e and a loss of orthogonality of %.1e, and rtol is %.1e%s",
        item, plan->errors[item].residual, plan->errors[item].loss, plan->tolerance,
        kg_flushes(plan->base.stream.profile, plan->polar.type)
            ? "; or it has no entry above 1e-31, and must be scaled for a device that "
              "takes subnormal numbers for 0"
            : "");
}

/* Fills the report, and returns the worst status. */
static ekiln_status summarise(ekiln_polar *plan, size_t batch)
{
    const ekiln_status *statuses = plan->base.statuses;
    ekiln_polar_report *report = &plan->report;
    size_t worst = 0;
    report->residual = report->orthogonality = plan->options.steps ? NAN : 0;
    for (size_t i = 0; i < batch; i++) {
        worst = statuses[i] > statuses[worst] ? i : worst;
        if (plan->options.steps || statuses[i] == EKILN_NOT_FINITE)
            continue;
        report->residual = ek_worse(report->residual, plan->errors[i].residual);
        report->orthogonality = ek_worse(report->orthogonality, plan->errors[i].loss);
    }
    return batch == 0 || statuses[worst] == EKILN_OK || plan->base.stream.is_dry
               ? EKILN_OK
               : explain(plan, worst);
}

/* Without rows, U is empty and H is 0. */
static ekiln_status solve_empty(ekiln_polar *plan, size_t batch, const ek_matrix *h)
{
    for (size_t i = 0; i < batch; i++) {
        plan->base.statuses[i] = EKILN_OK;
        plan->errors[i] = (ek_polar_errors){0};
    }
    if (batch > 0 && h->rows > 0)
        ek_copy_scaled(&plan->base.stream, &(ek_scaled_copy){*h, *h, 0});
    return plan->base.stream.status;
}

static ekiln_status solve(void *own, const ekiln_launch *launch, const ek_matrix *arrays)
{
    ekiln_polar *plan = own;
    ek_polar_reset_report(plan);
    const ekiln_status stop = launch->batch == 0 || plan->polar.columns == 0
                                  ? solve_empty(plan, launch->batch, &arrays[EK_POLAR_H])
                              : only_enqueues(plan)
                                  ? ek_polar_enqueue_and_read(plan, launch, arrays)
                                  : ek_polar_solve_measured(plan, launch, arrays);
    if (stop == EKILN_OK)
        return summarise(plan, launch->batch);
    for (size_t i = 0; i < launch->batch; i++)
        plan->base.statuses[i] = stop;
    return stop;
}

static void release(void *own)
{
    ekiln_polar *plan = own;
    ek_solver_destroy(&plan->solver);
    free(plan->errors);
    free(plan->inputs);
    free(plan->measured);
}

static const ek_batched_steps STEPS = {solve, release, vet, only_enqueues, ek_polar_enqueue};

/* ---- Making a plan ---- */

static ekiln_status check_steps(const ekiln_polar_options *o)
{
    const char *excluded = o->h                            ? "h"
                           : o->rotation                   ? "rotation"
                           : o->rtol != EKILN_DEFAULT_RTOL ? "rtol"
                           : o->method != EKILN_POLAR_AUTO && o->method != EKILN_POLAR_FILTER
                               ? "method"
                               : NULL;
    EK_TRY(ek_check_range("steps", o->steps, 0, EK_MOST_POLAR_STAGES));
    if (o->steps && excluded)
        return EK_FAIL(
            EKILN_INVALID_ARGUMENT,
            "`steps` gives a rough U from the filter and measures nothing, so it excludes `%s`",
            excluded);
    if (!o->steps && kg_bytes((kg_type)o->dtype) == 2)
        return EK_FAIL(
            EKILN_INVALID_ARGUMENT,
            "a polar decomposition in %s needs `steps`; to meet a tolerance, use f32 or f64",
            KG_TYPE_FACTS[o->dtype].name);
    return EKILN_OK;
}

static ekiln_status check_options(const ekiln_polar_options *o)
{
    EK_TRY(ek_check_dtype(o->dtype, EK_REAL_DTYPES));
    EK_TRY(ek_check_range("method", o->method, EKILN_POLAR_AUTO, EKILN_POLAR_FILTER));
    EK_TRY(check_steps(o));
    if (kg_most(o->rows, o->columns) > LONGEST_SIDE ||
        kg_least(o->rows, o->columns) > LARGEST_ORDER)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the matrix is %zu x %zu, and its sides may be at most %zu and %zu", o->rows,
                       o->columns, LONGEST_SIDE, LARGEST_ORDER);
    EK_TRY(ek_check_rtol(o->rtol));
    if (o->rotation && o->rows != o->columns)
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "`rotation` needs a square matrix, and this one is %zu x %zu", o->rows,
                       o->columns);
    if (o->rotation && o->method == EKILN_POLAR_FILTER)
        return EK_FAIL(
            EKILN_INVALID_ARGUMENT,
            "`rotation` needs the least singular vector, which the filter does not find");
    return EKILN_OK;
}

static ekiln_polar_method first_method(const ekiln_polar *plan)
{
    const ekiln_polar_options *o = &plan->options;
    const kg_profile *profile = plan->base.stream.profile;
    const ek_factor_shape shape = ek_polar_svd_shape(plan);
    if (o->steps || o->method != EKILN_POLAR_AUTO)
        return o->steps ? EKILN_POLAR_FILTER : o->method;
    if (shape.columns == 0 ||
        (shape.columns <= MOST_JACOBI_COLUMNS && ek_jacobi_fits_registers(profile, &shape) &&
         ek_jacobi_is_faster(profile, &shape, o->batch)))
        return EKILN_POLAR_JACOBI;
    return o->rotation ? EKILN_POLAR_DENSE_SVD : EKILN_POLAR_FILTER;
}

static ekiln_status take_solver(ekiln_polar *plan)
{
    const ek_factor_shape shape = ek_polar_svd_shape(plan);
    const size_t batch = plan->options.batch;
    if (plan->options.method == EKILN_POLAR_FILTER || shape.columns == 0)
        return EKILN_OK;
    plan->solver = ek_jacobi_solver(&plan->base.stream, &shape, batch,
                                    ek_batched_share(&plan->base), JACOBI_SWEEPS);
    if (!ek_polar_may_take_dense(plan))
        return EKILN_OK;
    EK_TRY(ek_solver_take_dense(&plan->solver, batch));
    ek_polar_lend_buffers(plan);
    return EKILN_OK;
}

static ekiln_status equip(ekiln_polar *plan, const ekiln_polar_options *o)
{
    ek_stream *stream = &plan->base.stream;
    const kg_profile *profile = stream->profile;
    const kg_type given = ek_type_on(profile, o->dtype);
    /* f16 is as fast as bf16 and keeps three more bits, and a scaled matrix needs no more range. */
    const kg_type type = given == KG_BF16 ? KG_F16 : given;
    plan->options = *o;
    plan->polar = (ek_polar){{stream, .sizes_vary = o->batch > 1 || ek_stream_traces(stream)},
                             kg_most(o->rows, o->columns),
                             kg_least(o->rows, o->columns),
                             o->batch,
                             type};
    plan->input_norms = plan->error_norms = (ek_norms){o->batch, kg_sum_type(type)};
    plan->first = first_method(plan);
    plan->tolerance = o->steps
                          ? NAN
                          : fmax(o->rtol == EKILN_DEFAULT_RTOL ? ek_default_rtol(type) : o->rtol,
                                 LEAST_TOLERANCE * kg_epsilon(type));
    plan->may_split = type == KG_F32 && !o->steps && plan->first == EKILN_POLAR_FILTER &&
                      plan->polar.columns >= LEAST_SPLIT_ORDER && profile->units[KG_F16];
    plan->polar.may_pack = plan->may_split || (type == KG_F16 && profile->units[KG_F16] &&
                                               plan->polar.columns >= KG_BLOCK);
    ek_polar_reset_report(plan);
    if (o->steps)
        ek_stream_expect_loops(stream, 80.0 * (double)plan->polar.rows);
    else
        EK_TRY(take_solver(plan));
    const double input = (double)o->batch * (double)o->rows * (double)o->columns * kg_bytes(type);
    const double room = fmin((double)o->memory_limit, fmax(MOST_INPUTS * input, LEAST_ROOM));
    plan->polar.may_pack &= (double)ek_polar_workspace(plan) <= room;
    plan->may_split &= (double)ek_polar_workspace(plan) <= room;

    plan->errors = calloc(o->batch + 1, sizeof *plan->errors);
    plan->inputs = calloc(o->batch + 1, sizeof *plan->inputs);
    plan->measured = calloc(o->batch + 1, sizeof *plan->measured);
    return plan->errors && plan->inputs && plan->measured ? EKILN_OK : EK_FAIL_HOST_MEMORY();
}

ekiln_status ekiln_polar_create(ekiln_context *context, const ekiln_polar_options *options,
                                ekiln_polar **plan)
{
    ekiln_polar_options o = EKILN_POLAR_OPTIONS_INIT;
    void *made = NULL;
    EK_TRY(ek_check_present(plan, "plan"));
    *plan = NULL;
    EK_TRY(ek_read_options(context, options, &o));
    EK_TRY(check_options(&o));
    const size_t order = o.h ? o.columns : 0;
    const ek_batched_options batched = {
        &STEPS,
        sizeof **plan,
        o.batch,
        o.memory_limit,
        o.flags,
        {{"a", o.rows, o.columns, o.layout, o.dtype, .is_scaled = true},
         {"u", o.rows, o.columns, o.layout, o.dtype, .may_be_input = o.steps > 0,
          .marks_failure = true},
         {"h", order, order, o.layout, o.dtype, .is_scaled = true, .marks_failure = true}}};
    const ek_spec spec = ek_spec_of(&EK_POLAR_FORM, &o);
    EK_TRY(ek_batched_allocate(context, &batched, &made));
    EK_TRY(ek_batched_finish(made, equip(made, &o), &spec));
    *plan = made;
    return EKILN_OK;
}

void ekiln_polar_destroy(ekiln_polar *plan)
{
    ek_batched_destroy(plan);
}

ekiln_status ekiln_polar_describe(const ekiln_polar *plan, ekiln_polar_info *info)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_sized_require(info, sizeof *info, "info"));
    ek_sized_write(info, &(ekiln_polar_info){sizeof *info, plan->first,
                                             ek_batched_only_enqueues(&plan->base),
                                             ek_polar_workspace(plan)});
    return EKILN_OK;
}

ekiln_status ekiln_polar_get_report(const ekiln_polar *plan, ekiln_polar_report *report)
{
    EK_TRY(ek_check_present(plan, "plan"));
    EK_TRY(ek_sized_require(report, sizeof *report, "report"));
    ek_sized_write(report, &plan->report);
    return EKILN_OK;
}

ekiln_status ekiln_polar_prepare(ekiln_polar *plan)
{
    return ek_batched_prepare(plan);
}

ekiln_status ekiln_polar_run(ekiln_polar *plan, const ekiln_launch *launch, const ekiln_view *a,
                             const ekiln_view *u, const ekiln_view *h, const ekiln_view *statuses)
{
    return ek_batched_run(plan, launch, (const ekiln_view *[EK_MOST_ARRAYS]){a, u, h}, statuses);
}

ekiln_status ekiln_polar_run_host(ekiln_polar *plan, const ekiln_launch *launch, const void *a,
                                  size_t a_leading, void *u, size_t u_leading, void *h,
                                  size_t h_leading)
{
    return ek_batched_run_host(plan, launch, (const void *[EK_MOST_ARRAYS]){a, u, h},
                               (size_t[EK_MOST_ARRAYS]){a_leading, u_leading, h_leading});
}
