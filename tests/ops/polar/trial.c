#include "tests/ops/polar/trial.h"

#include "src/ops/polar/plan.h"
#include "src/spectral/stage.h"
#include "tests/support/padded.h"

#include <cblas.h>
#include <lapacke.h>

static const double GUARD = -4096;

polar_trial polar_trial_of(ekiln_dtype dtype, size_t rows, size_t columns, size_t batch)
{
    polar_trial t = {test_context, EKILN_POLAR_OPTIONS_INIT};
    t.options.dtype = dtype;
    t.options.rows = rows;
    t.options.columns = columns;
    t.options.batch = batch;
    t.options.h = true;
    return t;
}

polar_trial steps_trial_of(ekiln_dtype dtype, size_t rows, size_t columns, size_t batch,
                           unsigned steps)
{
    polar_trial t = polar_trial_of(dtype, rows, columns, batch);
    t.options.h = false;
    t.options.steps = steps;
    return t;
}

void pack_at_any_size(ekiln_polar *plan)
{
    plan->may_split = !plan->options.steps;
    plan->polar.may_pack = true;
}

double *gaussian_input(const polar_trial *t, uint64_t seed)
{
    const size_t count = t->options.batch * t->options.rows * t->options.columns;
    double *a = new_doubles(count);
    for (size_t i = 0; i < count; i++)
        a[i] = gaussian(&seed);
    return a;
}

/* With no entries, it holds guards alone. */
static padded padded_copy(const polar_trial *t, const double *entries, size_t rows, size_t columns)
{
    const bool by_rows = t->options.layout == EKILN_ROW_MAJOR;
    const size_t leading = (by_rows ? columns : rows) + (t->is_dense ? 0 : 3);
    const size_t stride = leading * (by_rows ? rows : columns) + (t->is_dense ? 0 : 2);
    padded m = {{sizeof m.view, NULL, 5, leading, stride},
                9 + t->options.batch * stride,
                .by_rows = by_rows};
    m.values = new_doubles(m.count);
    for (size_t i = 0; i < m.count; i++)
        m.values[i] = GUARD;
    for (size_t at = 0; entries && at < t->options.batch * rows * columns; at++)
        *entry(&m, at / columns / rows, at / columns % rows, at % columns) = entries[at];
    upload(t->context, &m, t->options.dtype);
    return m;
}

static double *dense_copy(const polar_trial *t, cl_command_queue queue, const padded *m,
                          size_t rows, size_t columns)
{
    padded found = *m;
    found.values = download(queue, m, t->options.dtype);
    double *entries = new_doubles(t->options.batch * rows * columns);
    for (size_t at = 0; at < t->options.batch * rows * columns; at++) {
        double *own = entry(&found, at / columns / rows, at / columns % rows, at % columns);
        entries[at] = *own;
        *own = GUARD;
    }
    for (size_t i = 0; i < found.count; i++)
        assert_true(found.values[i] == GUARD);
    free(found.values);
    return entries;
}

static void run_plan(polar_trial *t, cl_command_queue queue, const ekiln_view *a,
                     const ekiln_view *u, const ekiln_view *h)
{
    const size_t bytes = t->options.batch * sizeof(cl_int);
    const ekiln_view statuses =
        EKILN_VIEW_INIT(clCreateBuffer(ekiln_context_opencl(t->context), 0, bytes + 1, NULL, NULL));
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = queue;
    ekiln_polar *plan = NULL;
    ekiln_polar_info info = EKILN_POLAR_INFO_INIT;
    t->statuses = (ekiln_status *)new_doubles(t->options.batch);
    t->report = (ekiln_polar_report)EKILN_POLAR_REPORT_INIT;
    launch.statuses = t->only_enqueues ? NULL : t->statuses;
    assert_ok(ekiln_polar_create(t->context, &t->options, &plan));
    if (t->adjust)
        t->adjust(plan);
    assert_ok(ekiln_polar_describe(plan, &info));
    assert_true(info.only_enqueues || !t->only_enqueues || limits_loops());
    t->status = ekiln_polar_run(plan, &launch, a, u, h, t->only_enqueues ? &statuses : NULL);
    assert_ok(ekiln_polar_get_report(plan, &t->report));
    assert_in_range(plan->base.stream.memory_bytes, 0, info.workspace_bytes);
    if (t->only_enqueues)
        assert_int_equal(clEnqueueReadBuffer(queue, statuses.buffer, CL_TRUE, 0, bytes, t->statuses,
                                             0, NULL, NULL),
                         CL_SUCCESS);
    ekiln_polar_destroy(plan);
    clReleaseMemObject(statuses.buffer);
}

void run_polar(polar_trial *t, double *a)
{
    const size_t m = t->options.rows, n = t->options.columns, order = t->options.h ? n : 0;
    cl_command_queue queue = new_queue(t->context, 0);
    const padded arrays[] = {padded_copy(t, a, m, n), padded_copy(t, NULL, m, n),
                             padded_copy(t, NULL, order, order)};
    const padded *u = &arrays[!t->in_place];
    free(a);
    t->a = dense_copy(t, queue, &arrays[0], m, n);
    run_plan(t, queue, &arrays[0].view, &u->view, &arrays[2].view);
    t->u = dense_copy(t, queue, u, m, n);
    t->h = dense_copy(t, queue, &arrays[2], order, order);
    for (size_t i = 0; i < 3; i++) {
        clReleaseMemObject(arrays[i].view.buffer);
        free(arrays[i].values);
    }
    clReleaseCommandQueue(queue);
}

/* A = W diag(values) Vt, for A over the power of two of its largest entry. */
typedef struct reference {
    int m, n, k, exponent;
    double *a, *w, *values, *vt;
    double norm;
} reference;

static reference reference_for(const polar_trial *t, size_t item)
{
    const size_t m = t->options.rows, n = t->options.columns, k = kg_least(m, n);
    const double *a = t->a + item * m * n;
    const double largest = fabs(a[cblas_idamax((int)(m * n), a, 1)]);
    reference r = {(int)m,
                   (int)n,
                   (int)k,
                   largest > 0 ? ilogb(largest) : 0,
                   new_doubles(m * n),
                   new_doubles(m * k),
                   new_doubles(k),
                   new_doubles(k * n)};
    for (size_t i = 0; i < m * n; i++)
        r.a[i] = ldexp(a[i], -r.exponent);
    double *copy = typed_copy(r.a, m * n, true);
    assert_int_equal(
        LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'S', r.m, r.n, copy, r.n, r.values, r.w, r.k, r.vt, r.n),
        0);
    free(copy);
    r.norm = cblas_dnrm2(r.k, r.values, 1);
    return r;
}

static void free_reference(const reference *r)
{
    free(r->a);
    free(r->w);
    free(r->values);
    free(r->vt);
}

static double determinant(const double *q, int n)
{
    double *lu = typed_copy(q, (size_t)n * (size_t)n, true), product = 1;
    int *pivots = (int *)new_doubles((size_t)n);
    LAPACKE_dgetrf(LAPACK_ROW_MAJOR, n, n, lu, n, pivots);
    for (int i = 0; i < n; i++)
        product *= pivots[i] == i + 1 ? lu[i * n + i] : -lu[i * n + i];
    free(lu);
    free(pivots);
    return product;
}

/* The trial's, which must be exactly symmetric, or else U' A. Either is scaled as the reference. */
static double *scaled_h(const polar_trial *t, size_t item, const reference *r, const double *u)
{
    const size_t n = t->options.columns;
    const double *given = t->h + item * n * n;
    double *h = new_doubles(n * n);
    for (size_t at = 0; at < n * n && t->options.h; at++) {
        assert_true(given[at] == given[at % n * n + at / n]);
        h[at] = ldexp(given[at], -r->exponent);
    }
    if (!t->options.h)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, r->n, r->n, r->m, 1, u, r->n, r->a,
                    r->n, 0, h, r->n);
    return h;
}

/* H is unique, and moves by at most sqrt(2) times as much as A (Araki and Yamagami, 1981). A
 * rotation's is not if the least values are equal, so there the eigenvalues are compared. */
static double h_error(const polar_trial *t, const reference *r, double *h)
{
    const size_t n = t->options.columns;
    if (!t->options.rotation) {
        double *v = new_doubles(n * (size_t)r->k);
        for (size_t at = 0; at < n * (size_t)r->k; at++)
            v[at] = r->values[at / n] * r->vt[at];
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, r->n, r->n, r->k, -1, r->vt, r->n, v,
                    r->n, 1, h, r->n);
        free(v);
        return distance(h, NULL, n);
    }
    double *values = new_doubles(n), error = 0;
    const double last_sign = determinant(r->w, r->n) * determinant(r->vt, r->n);
    assert_int_equal(LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'N', 'L', r->n, h, r->n, values), 0);
    for (size_t i = 0; i < n; i++)
        error = hypot(error, values[i] - (i ? 1 : last_sign) * r->values[n - 1 - i]);
    free(values);
    return error;
}

void assert_polar(const polar_trial *t, size_t item)
{
    const size_t m = t->options.rows, n = t->options.columns;
    const double *u = t->u + item * m * n, bound = PROMISE_SLACK * t->report.rtol;
    assert_int_equal(t->statuses[item], EKILN_OK);
    const reference r = reference_for(t, item);
    double *h = scaled_h(t, item, &r, u);
    assert_at_most(orthogonality_error(u, m, n, m < n), bound * sqrt(r.k));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, r.m, r.n, r.n, -1, u, r.n, h, r.n, 1,
                r.a, r.n);
    assert_at_most(cblas_dnrm2(r.m * r.n, r.a, 1), bound * r.norm);
    assert_at_most(h_error(t, &r, h), sqrt(2) * bound * r.norm);
    if (t->options.rotation)
        assert_at_most(fabs(determinant(u, r.n) - 1), bound * r.n);
    free(h);
    free_reference(&r);
}

/* As the manual gives them. */
static double after_steps(double x, unsigned steps)
{
    double low = 1e-3 * pow(4, fmax(0, 5.0 - steps)), high = 1;
    for (unsigned i = 0; i < steps; i++) {
        const ek_stage stage =
            ek_stage_fit(low, high * (1 + fmin(0.01, (high / low - 1) / 8)), EK_LEAST_CUSHION);
        x = ek_stage_apply(&stage, x);
        low = stage.low;
        high = 1 + stage.ripple;
    }
    return x;
}

void assert_steps(const polar_trial *t, size_t item, double limit)
{
    const size_t m = t->options.rows, n = t->options.columns;
    assert_int_equal(t->statuses[item], EKILN_OK);
    const reference r = reference_for(t, item);
    for (int i = 0; i < r.k; i++) {
        const double x = r.values[i] / r.norm;
        r.values[i] = after_steps(x, t->options.steps);
        if (x > 1e-3 && t->options.steps >= 5)
            assert_at_most(fabs(r.values[i] - 1), 0.14);
    }
    assert_at_most(
        reconstruction_error(t->u + item * m * n, m, n, r.w, (size_t)r.k, r.values, r.vt), limit);
    free_reference(&r);
}

void free_polar(polar_trial *t)
{
    free(t->statuses);
    free(t->a);
    free(t->u);
    free(t->h);
}

void assert_all_polar(polar_trial *t, double *a)
{
    run_polar(t, a);
    assert_ok(t->status);
    for (size_t item = 0; item < t->options.batch; item++)
        assert_polar(t, item);
    free_polar(t);
}
