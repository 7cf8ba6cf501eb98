#include "tests/support/padded.h"

#include "src/cli/halves.h"

#include <float.h>

/* Around C: no sum gives it. */
static const double GUARD = -4096;

static bool is_stored(const padded *m, size_t i, size_t j)
{
    return !m->symmetric || (m->triangle == EKILN_LOWER ? j <= i : j >= i);
}

double *entry(const padded *m, size_t item, size_t i, size_t j)
{
    return m->values + m->view.offset + item * m->view.stride +
           (m->by_rows ? i : j) * m->view.leading + (m->by_rows ? j : i);
}

static double value(const padded *m, size_t item, size_t i, size_t j)
{
    return is_stored(m, i, j) ? *entry(m, item, i, j) : *entry(m, item, j, i);
}

static double rounded(double value, ekiln_dtype dtype)
{
    return dtype == EKILN_F64   ? value
           : dtype == EKILN_F32 ? (float)value
                                : from_16_bits(to_16_bits(value, dtype), dtype);
}

static void fill(const padded_product *p, padded *m, size_t rows, size_t columns, uint64_t *seed)
{
    const size_t unit = below(seed, 2) ? 8 : 1;
    const size_t length = m->by_rows ? columns : rows;
    const size_t leading = ((length + unit - 1) / unit + (below(seed, 2) || length == 0)) * unit;
    const size_t span = leading * (m->by_rows ? rows : columns) + below(seed, 2) * unit;
    const bool broadcast = m != &p->c && below(seed, 4) == 0;
    m->view = (ekiln_view){sizeof m->view, NULL, (1 + below(seed, 3)) * unit, leading,
                           broadcast ? 0 : span};
    m->count = m->view.offset + p->batch * span + 8;
    m->values = new_doubles(m->count);
    for (size_t i = 0; i < m->count; i++)
        m->values[i] = m == &p->c ? GUARD : NAN;
    const bool is_read = (m == &p->c ? p->beta : p->alpha) != 0;
    for (size_t item = 0; item < p->batch; item++)
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                *entry(m, item, i, j) =
                    is_read && is_stored(m, i, j) ? rounded(2 * uniform(seed) - 1, p->dtype) : NAN;
}

void fill_product(padded_product *p, ekiln_layout a, ekiln_layout b, ekiln_layout c, uint64_t *seed)
{
    p->a.by_rows = a == EKILN_ROW_MAJOR;
    p->b.by_rows = b == EKILN_ROW_MAJOR;
    p->c.by_rows = c == EKILN_ROW_MAJOR;
    fill(p, p->a_is_right ? &p->b : &p->a, p->rows, p->depth, seed);
    fill(p, p->a_is_right ? &p->a : &p->b, p->depth, p->columns, seed);
    fill(p, &p->c, p->rows, p->columns, seed);
}

void upload(const ekiln_context *context, padded *m, ekiln_dtype dtype)
{
    void *typed = typed_copy(m->values, m->count, dtype == EKILN_F64);
    for (size_t i = 0; ekiln_dtype_bytes(dtype) == 2 && i < m->count; i++)
        ((uint16_t *)typed)[i] = to_16_bits(m->values[i], dtype);
    m->view.buffer = clCreateBuffer(ekiln_context_opencl(context), CL_MEM_COPY_HOST_PTR,
                                    m->count * ekiln_dtype_bytes(dtype), typed, NULL);
    assert_non_null(m->view.buffer);
    free(typed);
}

void upload_product(const ekiln_context *context, padded_product *p)
{
    upload(context, &p->a, p->dtype);
    upload(context, &p->b, p->dtype);
    upload(context, &p->c, p->dtype);
}

double *download(cl_command_queue queue, const padded *m, ekiln_dtype dtype)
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
static void check_entry(const padded_product *p, size_t item, size_t i, size_t j, double found)
{
    static const double last_places[] = {0x1p-24, 0x1p-53, 0x1p-11, 0x1p-8};
    const padded *left = p->a_is_right ? &p->b : &p->a, *right = p->a_is_right ? &p->a : &p->b;
    long double wanted = p->beta == 0 ? 0 : (long double)p->beta * *entry(&p->c, item, i, j);
    double size = fabs((double)wanted);
    for (size_t k = 0; p->alpha != 0 && k < p->depth; k++) {
        const long double term =
            (long double)p->alpha * value(left, item, i, k) * value(right, item, k, j);
        wanted += term;
        size += fabs((double)term);
    }
    assert_at_most(fabs((double)(found - wanted)),
                   last_places[p->dtype] *
                           fmax(fabs((double)wanted), p->dtype == EKILN_F16 ? 0x1p-14 : 0) +
                       4 * (p->dtype == EKILN_F64 ? DBL_EPSILON : FLT_EPSILON) * size);
}

static void free_product(padded_product *p)
{
    padded *arrays[] = {&p->a, &p->b, &p->c};
    for (size_t i = 0; i < 3; i++) {
        if (arrays[i]->view.buffer)
            clReleaseMemObject(arrays[i]->view.buffer);
        free(arrays[i]->values);
    }
}

void check_product(cl_command_queue queue, padded_product *p)
{
    double *found = download(queue, &p->c, p->dtype);
    for (size_t item = 0; item < p->batch; item++)
        for (size_t i = 0; i < p->rows; i++)
            for (size_t j = 0; j < p->columns; j++) {
                double *at = found + (entry(&p->c, item, i, j) - p->c.values);
                check_entry(p, item, i, j, *at);
                *at = GUARD;
            }
    for (size_t i = 0; i < p->c.count; i++)
        assert_true(found[i] == GUARD);
    free(found);
    free_product(p);
}
