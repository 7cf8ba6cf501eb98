#include "src/ops/correlation/iterate.h"

#include "src/ops/batched/worst.h"
#include "src/runtime/kernel.h"

#include <math.h>
#include <string.h>

typedef struct run {
    ekiln_correlation *plan;
    const ekiln_launch *launch;
    const ek_matrix *arrays;
    size_t active;   /* the slots in use */
    size_t finished; /* the matrices that have a status */
    ek_worst worst;
    double worst_ratio; /* of an excess to its bound */
} run;

static size_t vector_bytes(const ekiln_correlation *plan)
{
    return plan->slots * plan->terms.order * kg_bytes(plan->terms.type);
}

static size_t working_bytes(const ekiln_correlation *plan)
{
    return plan->slots * kg_correlation_stride(plan->terms.order) * kg_bytes(plan->terms.type);
}

uint64_t ek_correlation_own_bytes(const ekiln_correlation *plan)
{
    return ek_batched_bytes(&plan->base) + plan->slots * sizeof *plan->host_table +
           working_bytes(plan) + (1 + KG_LINE_TERMS) * vector_bytes(plan);
}

/* The plan and its projection have a stream each, and share one limit. */
static void leave_room(ek_stream *stream, uint64_t limit, const ek_stream *other)
{
    stream->memory_limit = limit - other->memory_bytes;
}

static ekiln_status reserve(ekiln_correlation *plan)
{
    ek_stream *stream = &plan->base.stream, *inner = &plan->projection->stream;
    ek_reserve(stream, &plan->table, plan->slots * sizeof *plan->host_table);
    ek_reserve(stream, &plan->working, working_bytes(plan));
    ek_reserve(stream, &plan->vectors, vector_bytes(plan));
    ek_reserve(stream, &plan->lines, KG_LINE_TERMS * vector_bytes(plan));
    leave_room(inner, plan->options.memory_limit, stream);
    /* So that its messages name the caller's job. */
    memcpy(inner->job, stream->job, sizeof inner->job);
    return stream->status;
}

static void launch_on(const run *r, kg_generator *generator, size_t array)
{
    ekiln_correlation *plan = r->plan;
    ek_stream *stream = &plan->base.stream;
    const ek_matrix *given = &r->arrays[array];
    const size_t n = plan->terms.order, width = kg_correlation_width(stream->profile, n);
    const kg_correlation_spec spec = {given->type, plan->terms.type};
    EK_LAUNCH(stream, generator, &spec,
              kg_pieces(r->active * n * width, kg_correlation_group(stream->profile)), ek_uint(n),
              ek_uint(r->active), ek_uint(width), ek_uint(ek_correlation_is_upper(plan)),
              ek_mem(plan->table.memory), ek_mem(given->memory), ek_ulong(given->offset),
              ek_ulong(ek_leading_of(given)), ek_ulong(given->stride), ek_mem(plan->working.memory),
              ek_mem(plan->vectors.memory), ek_mem(plan->lines.memory));
}

static void send_table(const run *r)
{
    ekiln_correlation *plan = r->plan;
    ek_write(&plan->base.stream, plan->table.memory, r->active * sizeof *plan->host_table,
             plan->host_table);
}

static void send_vectors(const run *r)
{
    ekiln_correlation *plan = r->plan;
    ek_write_reals(&plan->base.stream, plan->vectors.memory, plan->terms.type,
                   r->active * plan->terms.order, plan->host_vectors);
}

static ekiln_status read_lines(const run *r, kg_generator *generator)
{
    ekiln_correlation *plan = r->plan;
    launch_on(r, generator, EK_INPUT);
    return ek_read_reals(&plan->base.stream, plan->lines.memory, plan->terms.type,
                         KG_LINE_TERMS * r->active * plan->terms.order, plan->host_lines);
}

static const double *lines_of(const ekiln_correlation *plan, size_t slot)
{
    return plan->host_lines + KG_LINE_TERMS * slot * plan->terms.order;
}

static void finish(run *r, size_t index, ekiln_status status)
{
    r->plan->base.statuses[index] = status;
    ek_worst_note(&r->worst, status);
    r->finished++;
}

/* Gives a slot to each of these matrices that is finite. */
static ekiln_status admit(run *r, size_t first, size_t count)
{
    ekiln_correlation *plan = r->plan;
    r->active = count;
    for (size_t slot = 0; slot < count; slot++)
        plan->host_table[slot] = (kg_correlation_slot){(uint32_t)(first + slot)};
    send_table(r);
    EK_TRY(read_lines(r, kg_correlation_scan));
    r->active = 0;
    for (size_t i = 0; i < count; i++) {
        const ekiln_status status =
            ek_dual_start(&plan->duals[r->active], &plan->terms, first + i, lines_of(plan, i),
                          plan->options.layout == EKILN_ROW_MAJOR,
                          plan->histories + i * EK_DUAL_VECTORS * plan->terms.order);
        if (status == EKILN_OK)
            r->active++;
        else
            finish(r, first + i, status);
    }
    ekiln_psd_reset(plan->projection);
    return EKILN_OK;
}

/* Returns the tolerance that suits every slot. */
static double pose(const run *r)
{
    ekiln_correlation *plan = r->plan;
    const size_t n = plan->terms.order;
    double tolerance = INFINITY;
    for (size_t slot = 0; slot < r->active; slot++) {
        const ek_dual *dual = &plan->duals[slot];
        plan->host_table[slot] = (kg_correlation_slot){(uint32_t)dual->index, dual->exponent};
        memcpy(plan->host_vectors + slot * n, dual->search.x, n * sizeof *dual->search.x);
        tolerance = fmin(tolerance, ek_dual_tolerance(dual));
    }
    send_table(r);
    send_vectors(r);
    launch_on(r, kg_correlation_pose, EK_INPUT);
    return tolerance;
}

/* The projection's steps are the run's, but its progress starts over in each iteration. */
static bool pass_on_progress(void *user, const char *step, double done)
{
    const run *r = user;
    (void)done;
    return r->launch->progress(r->launch->progress_user, step,
                               (double)r->finished / (double)r->launch->batch);
}

/* Turns each M into P, and each vector into the factors that scale that to X. */
static ekiln_status project(run *r, double allowed)
{
    ekiln_correlation *plan = r->plan;
    ek_stream *stream = &plan->base.stream;
    const size_t n = plan->terms.order;
    ekiln_view working = EKILN_VIEW_INIT(plan->working.memory);
    working.stride = kg_correlation_stride(n);
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = stream->queue;
    launch.batch = r->active;
    launch.statuses = plan->projected;
    launch.progress = r->launch->progress ? pass_on_progress : NULL;
    launch.progress_user = r;
    const ekiln_psd_tolerance tolerance = {sizeof tolerance, .atol = allowed};
    ekiln_psd_report report = EKILN_PSD_REPORT_INIT;
    EK_TRY(stream->status);
    const ekiln_status status =
        ekiln_psd_run(plan->projection, &launch, &working, &working, &tolerance, &report);
    if (!ek_wrote_result(status))
        return status;
    plan->report.products += report.products;

    ek_view_copy(stream, &(ekiln_view){.buffer = working.buffer, .leading = n + 1},
                 &(ekiln_view){.buffer = plan->vectors.memory, .leading = 1},
                 &(ek_shape){r->active * n, 1, 1, kg_bytes(plan->terms.type)});
    EK_TRY(ek_read_reals(stream, plan->vectors.memory, plan->terms.type, r->active * n,
                         plan->host_vectors));
    /* With one bound for all, the report has the largest error. That is measured in full for a
     * small matrix, and by the exact solver. Any other is only an estimate. */
    const bool is_known =
        plan->terms.is_small || (r->active == 1 && report.precision == EKILN_PRECISION_EXACT);
    const double met = is_known ? fmin(allowed, 2 * report.estimated_error) : allowed;
    for (size_t slot = 0; slot < r->active; slot++)
        ek_dual_scale(&plan->duals[slot], allowed,
                      plan->projected[slot] == EKILN_OK ? met : report.estimated_error,
                      plan->host_vectors + slot * n);
    send_vectors(r);
    return stream->status;
}

static void record(run *r, const ek_dual *dual)
{
    ekiln_correlation_report *report = &r->plan->report, own = *report;
    finish(r, dual->index, ek_dual_judge(dual, &own));
    const double ratio = own.excess / own.excess_bound;
    if (!(ratio <= r->worst_ratio)) {
        r->worst_ratio = ratio;
        *report = own;
    }
    report->projections = (uint32_t)kg_most(report->projections, dual->projections);
}

/* Writes the results that are ready, and closes the gaps that they leave among the slots. */
static ekiln_status advance(run *r)
{
    ekiln_correlation *plan = r->plan;
    size_t ready = 0, kept = 0;
    EK_TRY(read_lines(r, kg_correlation_measure));
    for (size_t slot = 0; slot < r->active; slot++)
        if (ek_dual_advance(&plan->duals[slot], lines_of(plan, slot)))
            ready++;
        else
            plan->host_table[slot].index = KG_NO_MATRIX;
    if (ready == 0)
        return EKILN_OK;
    send_table(r);
    launch_on(r, kg_correlation_deliver, EK_CORRELATION_RESULT);
    EK_TRY(plan->base.stream.status);
    for (size_t slot = 0; slot < r->active; slot++)
        if (plan->host_table[slot].index == KG_NO_MATRIX)
            plan->duals[kept++] = plan->duals[slot];
        else
            record(r, &plan->duals[slot]);
    r->active = kept;
    return EKILN_OK;
}

static ekiln_status solve_all(run *r)
{
    const size_t batch = r->launch->batch, slots = r->plan->slots;
    for (size_t first = 0; first < batch; first += slots) {
        EK_TRY(admit(r, first, kg_least(batch - first, slots)));
        while (r->active > 0) {
            EK_TRY(project(r, pose(r)));
            EK_TRY(advance(r));
        }
    }
    return EKILN_OK;
}

/* The projection has a dry run of its own. */
static ekiln_status prepare(run *r)
{
    r->active = r->plan->slots;
    launch_on(r, kg_correlation_scan, EK_INPUT);
    launch_on(r, kg_correlation_pose, EK_INPUT);
    launch_on(r, kg_correlation_measure, EK_INPUT);
    launch_on(r, kg_correlation_deliver, EK_CORRELATION_RESULT);
    EK_TRY(r->plan->base.stream.status);
    return ekiln_psd_prepare(r->plan->projection, EKILN_PRECISION_AUTO);
}

/* A matrix has this status until it has its own. */
static const ekiln_status PENDING = EKILN_CANCELLED;

ekiln_status ek_correlation_solve(void *plan, const ekiln_launch *launch, const ek_matrix *arrays)
{
    ekiln_correlation *self = plan;
    ek_stream *stream = &self->base.stream;
    const bool is_empty = self->terms.order == 0 || launch->batch == 0;
    ekiln_status status = is_empty ? EKILN_OK : reserve(self);
    run r;
    /* The kernel that writes results is the last to be built. */
    do {
        r = (run){self, launch, arrays, .worst_ratio = -1};
        self->report = (ekiln_correlation_report)EKILN_CORRELATION_REPORT_INIT;
        for (size_t i = 0; i < launch->batch; i++)
            self->base.statuses[i] = is_empty ? EKILN_OK : PENDING;
        if (!is_empty && stream->status == EKILN_OK)
            status = stream->is_dry ? prepare(&r) : solve_all(&r);
    } while (!stream->is_dry && ek_stream_refit(stream, stream->status));
    for (size_t i = 0; status != EKILN_OK && i < launch->batch; i++)
        if (self->base.statuses[i] == PENDING)
            self->base.statuses[i] = status;
    leave_room(stream, self->options.memory_limit, &self->projection->stream);
    self->report.workspace_bytes = stream->memory_bytes + self->projection->stream.memory_bytes;
    return status == EKILN_OK ? ek_worst_status(&r.worst) : status;
}
