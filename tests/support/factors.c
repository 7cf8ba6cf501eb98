#include "tests/support/factors.h"

#include <float.h>

ekiln_svd_options svd_options(size_t rows, size_t columns, size_t batch, ekiln_dtype dtype,
                              int method)
{
    ekiln_svd_options options = EKILN_SVD_OPTIONS_INIT;
    options.flags = EKILN_ALLOW_NARROWING;
    options.rows = rows;
    options.columns = columns;
    options.batch = batch;
    options.dtype = dtype;
    options.method = (ekiln_svd_method)method;
    return options;
}

ekiln_eigh_options eigh_options(size_t order, size_t batch, ekiln_dtype dtype, int method)
{
    ekiln_eigh_options options = EKILN_EIGH_OPTIONS_INIT;
    options.flags = EKILN_ALLOW_NARROWING;
    options.order = order;
    options.batch = batch;
    options.dtype = dtype;
    options.method = (ekiln_eigh_method)method;
    return options;
}

typedef struct stack {
    size_t rows, columns, batch;
    ekiln_layout layout;
    bool f64;
} stack;

static size_t position(const stack *s, size_t i)
{
    const size_t size = s->rows * s->columns;
    return s->layout == EKILN_ROW_MAJOR
               ? i
               : i / size * size + i % s->columns * s->rows + i % size / s->columns;
}

/* NULL gives NaNs. */
static void *to_layout(const stack *s, const double *a)
{
    const size_t count = s->rows * s->columns * s->batch;
    double *moved = new_doubles(count);
    for (size_t i = 0; i < count; i++)
        moved[position(s, i)] = a ? a[i] : NAN;
    void *typed = typed_copy(moved, count, s->f64);
    free(moved);
    return typed;
}

static void from_layout(const stack *s, const void *typed, double *a)
{
    for (size_t i = 0; i < s->rows * s->columns * s->batch; i++)
        a[i] = s->f64 ? ((const double *)typed)[position(s, i)]
                      : ((const float *)typed)[position(s, i)];
}

static void run(factors *f, void *plan, size_t batch, ekiln_layout layout, double *a)
{
    const stack stacks[] = {{f->rows, f->columns, batch, layout, f->f64},
                            {1, f->count, batch, layout, f->f64},
                            {f->rows, f->u_columns, batch, layout, f->f64},
                            {f->vt_rows, f->columns, batch, layout, f->f64}};
    double **results[] = {&a, &f->values, &f->u, &f->vt};
    void *arrays[4];
    for (size_t i = 0; i < 4; i++)
        arrays[i] = to_layout(&stacks[i], i == 0 ? a : NULL);
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.statuses = f->statuses = calloc(batch + 1, sizeof *f->statuses);
    f->status = f->symmetric ? ekiln_eigh_run_host(plan, &launch, arrays[0], EKILN_DENSE, arrays[1],
                                                   arrays[2], EKILN_DENSE)
                             : ekiln_svd_run_host(plan, &launch, arrays[0], EKILN_DENSE, arrays[1],
                                                  arrays[2], EKILN_DENSE, arrays[3], EKILN_DENSE);
    const bool was_cut =
        f->status == EKILN_UNSUPPORTED && strstr(ekiln_last_error(), "cuts loops short");
    if (f->status != EKILN_MISSED && f->status != EKILN_NOT_FINITE &&
        f->status != EKILN_DRIVER_ERROR && !was_cut)
        assert_ok(f->status);
    void *original = to_layout(&stacks[0], a);
    assert_memory_equal(arrays[0], original, f->rows * f->columns * batch * (f->f64 ? 8 : 4));
    free(original);
    for (size_t i = 0; i < 4; i++) {
        if (i > 0)
            *results[i] = new_doubles(stacks[i].rows * stacks[i].columns * batch);
        from_layout(&stacks[i], arrays[i], *results[i]);
        free(arrays[i]);
    }
}

static bool computes_in_f64(ekiln_context *context, bool f64)
{
    ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
    assert_ok(ekiln_context_describe(context, &device));
    return f64 && device.has_f64;
}

factors run_svd(ekiln_context *context, const ekiln_svd_options *options, double *a)
{
    const size_t m = options->rows;
    const size_t n = options->columns;
    const size_t k = m < n ? m : n;
    factors f = {false,
                 options->dtype == EKILN_F64,
                 m,
                 n,
                 k,
                 (size_t[]){0, k, m}[options->u],
                 (size_t[]){0, k, n}[options->vt]};
    ekiln_svd *plan = NULL;
    assert_ok(ekiln_svd_create(context, options, &plan));
    run(&f, plan, options->batch, options->layout, a);
    ekiln_svd_destroy(plan);
    f.f64 = computes_in_f64(context, f.f64);
    return f;
}

factors run_eigh(ekiln_context *context, const ekiln_eigh_options *options, ekiln_eigh *plan,
                 double *a)
{
    const size_t n = options->order;
    factors f = {true, options->dtype == EKILN_F64, n, n, n, options->vectors ? n : 0};
    ekiln_eigh *own = NULL;
    if (!plan)
        assert_ok(ekiln_eigh_create(context, options, &own));
    run(&f, plan ? plan : own, options->batch, options->layout, a);
    ekiln_eigh_destroy(own);
    f.f64 = computes_in_f64(context, f.f64);
    return f;
}

void assert_factors(const factors *f, const double *a, size_t index)
{
    const double *values = f->values + index * f->count;
    const double *u = f->u + index * f->rows * f->u_columns;
    const double *vt = f->vt + index * f->vt_rows * f->columns;
    assert_int_not_equal(f->status, EKILN_DRIVER_ERROR);
    assert_ok(f->statuses[index]);
    for (size_t i = 0; i < f->count; i++)
        assert_true(f->symmetric ? i == 0 || values[i - 1] <= values[i]
                                 : values[i] >= (i + 1 < f->count ? values[i + 1] : 0));
    const double unit = (double)(f->rows > f->columns ? f->rows : f->columns) *
                        (f->f64 ? DBL_EPSILON : FLT_EPSILON);
    assert_at_most(orthogonality_error(u, f->rows, f->u_columns, false), PASSING_RATIO * unit);
    assert_at_most(orthogonality_error(vt, f->vt_rows, f->columns, true), PASSING_RATIO * unit);
    if (f->u_columns && (f->symmetric || f->vt_rows))
        assert_at_most(reconstruction_error(a + index * f->rows * f->columns, f->rows, f->columns,
                                            u, f->u_columns, values, f->symmetric ? NULL : vt),
                       PASSING_RATIO * unit);
}

void assert_values(const factors *f, size_t index, const double *wanted)
{
    const double largest = fmax(fabs(wanted[0]), fabs(wanted[f->count - 1]));
    for (size_t i = 0; i < f->count; i++)
        assert_at_most(fabs(f->values[index * f->count + i] - wanted[i]),
                       (4 + 4 * sqrt((double)f->count)) * (f->f64 ? DBL_EPSILON : FLT_EPSILON) *
                           largest);
}

void free_factors(factors *f)
{
    free(f->statuses);
    free(f->values);
    free(f->u);
    free(f->vt);
}
