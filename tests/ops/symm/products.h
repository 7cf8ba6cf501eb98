/* Seeded symm products in padded arrays, and their check against plain loops. */
#ifndef TEST_PRODUCTS_H
#define TEST_PRODUCTS_H

#include "src/cli/halves.h"
#include "tests/support/fixture.h"

#include <eigenkiln/symm.h>
#include <float.h>

/* Everything in it that the product must not read is NaN. */
typedef struct padded {
    ekiln_view view;
    size_t count;
    double *values;
} padded;

typedef struct symm_trial {
    ekiln_symm_options options;
    double alpha, beta;
    padded a, b, c;
} symm_trial;

static inline size_t below(uint64_t *seed, size_t limit)
{
    return (size_t)(uniform(seed) * (double)limit);
}

static inline size_t order_of(const symm_trial *p)
{
    return p->options.side == EKILN_LEFT ? p->options.rows : p->options.columns;
}

static inline double *entry(const symm_trial *p, const padded *m, size_t item, size_t i, size_t j)
{
    const bool by_rows = p->options.layout == EKILN_ROW_MAJOR;
    return m->values + m->view.offset + item * m->view.stride +
           (by_rows ? i : j) * m->view.leading + (by_rows ? j : i);
}

static inline bool is_stored(const symm_trial *p, size_t i, size_t j)
{
    return p->options.triangle == EKILN_LOWER ? j <= i : j >= i;
}

static inline double rounded(double value, ekiln_dtype dtype)
{
    return dtype == EKILN_F64   ? value
           : dtype == EKILN_F32 ? (float)value
                                : from_16_bits(to_16_bits(value, dtype), dtype);
}

/* Half of the arrays are aligned for wide loads. */
static inline void fill_padded(const symm_trial *p, padded *m, size_t rows, size_t columns,
                               uint64_t *seed)
{
    const bool by_rows = p->options.layout == EKILN_ROW_MAJOR;
    const size_t unit = below(seed, 2) ? 4 : 1;
    const size_t leading = (((by_rows ? columns : rows) + unit - 1) / unit + below(seed, 2)) * unit;
    const size_t span = leading * (by_rows ? rows : columns) + below(seed, 2) * unit;
    const bool broadcast = m != &p->c && below(seed, 4) == 0;
    m->view = (ekiln_view){sizeof m->view, NULL, (1 + below(seed, 3)) * unit, leading,
                           broadcast ? 0 : span};
    m->count = m->view.offset + p->options.batch * span + 8;
    m->values = new_doubles(m->count);
    /* Around C, a guard that no sum gives. */
    for (size_t i = 0; i < m->count; i++)
        m->values[i] = m == &p->c ? -4096 : NAN;
    const bool is_read = (m == &p->c ? p->beta : p->alpha) != 0;
    for (size_t item = 0; item < p->options.batch; item++)
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                *entry(p, m, item, i, j) = is_read && (m != &p->a || is_stored(p, i, j))
                                               ? rounded(2 * uniform(seed) - 1, p->options.dtype)
                                               : NAN;
}

/* Draws the layout, side, triangle, scalars and arrays. */
static inline void draw_product(symm_trial *p, size_t order, size_t other, uint64_t *seed)
{
    ekiln_symm_options *options = &p->options;
    options->layout = (ekiln_layout)below(seed, 2);
    options->side = (ekiln_side)below(seed, 2);
    options->triangle = (ekiln_triangle)below(seed, 2);
    options->rows = options->side == EKILN_LEFT ? order : other;
    options->columns = options->side == EKILN_LEFT ? other : order;
    p->alpha = below(seed, 10) ? -1.5 : 0;
    p->beta = below(seed, 2) ? 0.75 : 0;
    fill_padded(p, &p->a, order, order, seed);
    fill_padded(p, &p->b, options->rows, options->columns, seed);
    fill_padded(p, &p->c, options->rows, options->columns, seed);
}

static inline void upload(const ekiln_context *context, padded *m, ekiln_dtype dtype)
{
    void *typed = typed_copy(m->values, m->count, dtype == EKILN_F64);
    for (size_t i = 0; ekiln_dtype_bytes(dtype) == 2 && i < m->count; i++)
        ((uint16_t *)typed)[i] = to_16_bits(m->values[i], dtype);
    m->view.buffer = clCreateBuffer(ekiln_context_opencl(context), CL_MEM_COPY_HOST_PTR,
                                    m->count * ekiln_dtype_bytes(dtype), typed, NULL);
    assert_non_null(m->view.buffer);
    free(typed);
}

static inline void upload_product(const ekiln_context *context, symm_trial *p)
{
    upload(context, &p->a, p->options.dtype);
    upload(context, &p->b, p->options.dtype);
    upload(context, &p->c, p->options.dtype);
}

static inline double *download(cl_command_queue queue, const padded *m, ekiln_dtype dtype)
{
    void *typed = new_doubles(m->count);
    assert_int_equal(clEnqueueReadBuffer(queue, m->view.buffer, CL_TRUE, 0,
                                         m->count * ekiln_dtype_bytes(dtype), typed, 0, NULL, NULL),
                     CL_SUCCESS);
    double *values = widened_copy(typed, m->count, dtype == EKILN_F64);
    for (size_t i = 0; ekiln_dtype_bytes(dtype) == 2 && i < m->count; i++)
        values[i] = from_16_bits(((uint16_t *)typed)[i], dtype);
    free(typed);
    return values;
}

/* The error allowed is one rounding to the type, and a few of the sum of the terms' sizes. */
static inline void check_entry(const symm_trial *p, size_t item, size_t i, size_t j, double found)
{
    static const double last_places[] = {0x1p-24, 0x1p-53, 0x1p-11, 0x1p-8};
    const bool left = p->options.side == EKILN_LEFT;
    const size_t own = left ? i : j;
    long double wanted = p->beta == 0 ? 0 : (long double)p->beta * *entry(p, &p->c, item, i, j);
    double size = fabs((double)wanted);
    for (size_t k = 0; p->alpha != 0 && k < order_of(p); k++) {
        const double a =
            is_stored(p, own, k) ? *entry(p, &p->a, item, own, k) : *entry(p, &p->a, item, k, own);
        const double b = *entry(p, &p->b, item, left ? k : i, left ? j : k);
        wanted += (long double)p->alpha * a * b;
        size += fabs(p->alpha * a * b);
    }
    const ekiln_dtype dtype = p->options.dtype;
    assert_at_most(fabs((double)(found - wanted)),
                   last_places[dtype] *
                           fmax(fabs((double)wanted), dtype == EKILN_F16 ? 0x1p-14 : 0) +
                       4 * (dtype == EKILN_F64 ? DBL_EPSILON : FLT_EPSILON) * size);
}

static inline void free_product(symm_trial *p)
{
    padded *arrays[] = {&p->a, &p->b, &p->c};
    for (size_t i = 0; i < 3; i++) {
        if (arrays[i]->view.buffer)
            clReleaseMemObject(arrays[i]->view.buffer);
        free(arrays[i]->values);
    }
}

/* Checks C and the guards around it, and frees the product. */
static inline void check_product(cl_command_queue queue, symm_trial *p)
{
    double *found = download(queue, &p->c, p->options.dtype);
    for (size_t item = 0; item < p->options.batch; item++)
        for (size_t i = 0; i < p->options.rows; i++)
            for (size_t j = 0; j < p->options.columns; j++) {
                double *at = found + (entry(p, &p->c, item, i, j) - p->c.values);
                check_entry(p, item, i, j, *at);
                *at = -4096;
            }
    for (size_t i = 0; i < p->c.count; i++)
        assert_true(found[i] == -4096);
    free(found);
    free_product(p);
}

static inline cl_command_queue queue_for(const ekiln_context *context)
{
    cl_command_queue queue =
        clCreateCommandQueue(ekiln_context_opencl(context), test_device.id, 0, NULL);
    assert_non_null(queue);
    return queue;
}

static inline ekiln_symm_variant run_and_check(ekiln_context *context, symm_trial *p)
{
    ekiln_symm *plan = NULL;
    ekiln_symm_report report = EKILN_SYMM_REPORT_INIT;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = queue_for(context);
    upload_product(context, p);
    assert_ok(ekiln_symm_create(context, &p->options, &plan));
    assert_ok(ekiln_symm_run(plan, &launch, p->alpha, &p->a.view, &p->b.view, p->beta, &p->c.view,
                             &report));
    ekiln_symm_destroy(plan);
    /* Only packed operands need any. */
    assert_true(report.workspace_bytes == 0 || report.variant == EKILN_SYMM_MATRIX_UNITS);
    check_product(launch.queue, p);
    clReleaseCommandQueue(launch.queue);
    return report.variant;
}

#endif
