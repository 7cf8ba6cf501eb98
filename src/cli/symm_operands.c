#include "symm_operands.h"

#include "files.h"
#include "message.h"
#include "symmetry.h"

#include <math.h>
#include <string.h>

static size_t batch_of(const array *a)
{
    size_t batch = 1;
    for (size_t i = 0; i < batch_axes(a); i++)
        batch *= a->shape[i];
    return batch;
}

/* The type is the widest of the files', as in NumPy. */
static bool fits_with(const symm_job *s, size_t operand, const array *header, size_t result_count)
{
    array widest = *header;
    double largest = (double)(header->count > result_count ? header->count : result_count);
    double total = (double)header->count + (double)result_count;
    for (size_t i = 0; i < operand; i++) {
        widest.f64 |= s->arrays[i].f64;
        widest.untyped |= s->arrays[i].untyped;
        widest.f16 &= s->arrays[i].f16;
        largest = fmax(largest, (double)s->arrays[i].count);
        total += (double)s->arrays[i].count;
    }
    const ekiln_dtype dtype = job_dtype(&s->common, &widest);
    const double bytes = (double)ekiln_dtype_bytes(dtype);
    return job_has_type(&s->common, header, s->paths[operand], "") &&
           job_fits(&s->common, s->paths[operand], largest * bytes, total * bytes);
}

static bool admits_a(const array *header, const void *user)
{
    const symm_job *s = user;
    return check_matrices(header, true, s->paths[A]) && fits_with(s, A, header, 0);
}

/* B's shape, behind the batch axes of whichever has any. */
static array result_shape(const array *a, const array *b)
{
    array c = *(batch_axes(b) ? b : a);
    const size_t own_axes = b->rank - batch_axes(b);
    c.rank = batch_axes(&c) + own_axes;
    memcpy(c.shape + c.rank - own_axes, b->shape + batch_axes(b), own_axes * sizeof *c.shape);
    c.count = array_count(&c) ? c.count : SIZE_MAX;
    c.data = NULL;
    return c;
}

static bool admits_b(const array *header, const void *user)
{
    const symm_job *s = user;
    const array *a = &s->arrays[A];
    const bool left = s->options.side == EKILN_LEFT;
    if (header->rank == 0)
        return FAIL("%s: B must be a matrix or a vector, and this is a single number", s->paths[B]);
    const size_t facing = header->shape[left ? batch_axes(header) : header->rank - 1];
    if (facing != a->shape[a->rank - 1])
        return FAIL("%s: B has %zu %s, and A on its %s has order %zu", s->paths[B], facing,
                    header->rank == 1 ? "entries"
                    : left            ? "rows"
                                      : "columns",
                    left ? "left" : "right", a->shape[a->rank - 1]);
    if (batch_axes(a) && batch_axes(header) &&
        (a->rank != header->rank ||
         memcmp(a->shape, header->shape, batch_axes(a) * sizeof *a->shape) != 0))
        return FAIL("%s: the batch's axes differ from those of %s. They must be the same, unless "
                    "one file holds a single matrix",
                    s->paths[B], s->paths[A]);
    const array c = result_shape(a, header);
    return fits_with(s, B, header, c.count) && can_save_array(s->common.output, c.rank);
}

static bool admits_c(const array *header, const void *user)
{
    const symm_job *s = user;
    const array c = result_shape(&s->arrays[A], &s->arrays[B]);
    if (header->rank != c.rank || memcmp(header->shape, c.shape, c.rank * sizeof *c.shape) != 0)
        return FAIL("%s: C must have the shape of the product", s->paths[C]);
    return fits_with(s, C, header, 0);
}

bool load_symm_operands(symm_job *s)
{
    static bool (*const gates[])(const array *, const void *) = {admits_a, admits_b, admits_c};
    array *arrays = s->arrays;
    array widest = {.f16 = true};
    for (size_t i = 0; i < OPERANDS && s->paths[i]; i++) {
        if (!job_load(&s->common, s->paths[i], gates[i], s, &arrays[i]))
            return false;
        widest.f64 |= arrays[i].f64;
        widest.untyped |= arrays[i].untyped;
        widest.f16 &= arrays[i].f16;
    }
    ekiln_symm_options *options = &s->options;
    options->dtype = job_dtype(&s->common, &widest);
    if (s->symmetrize)
        symmetrize(&arrays[A]);
    else if (s->triangle != UNSET)
        mirror_triangle(&arrays[A], options->triangle);
    else if (s->alpha != 0 &&
             !check_symmetric(&arrays[A], options->dtype == EKILN_F64, s->paths[A]))
        return false;
    if (!s->paths[C]) {
        arrays[C] = result_shape(&arrays[A], &arrays[B]);
        if (!array_allocate(&arrays[C], NULL, s->common.output))
            return false;
    }
    const array *b = &arrays[B];
    const bool left = options->side == EKILN_LEFT;
    options->rows = b->rank == 1 && !left ? 1 : b->shape[batch_axes(b)];
    options->columns = b->rank == 1 && left ? 1 : b->shape[b->rank - 1];
    options->batch = arrays[C].count ? batch_of(&arrays[batch_axes(b) ? B : A]) : 0;
    for (size_t i = 0; i < OPERANDS; i++) {
        const char *path = s->paths[i] ? s->paths[i] : s->common.output;
        const size_t axes = i != A && b->rank == 1 ? 1 : 2;
        if (!array_check_ranges(&arrays[i], axes, options->dtype, path) ||
            !array_convert(&arrays[i], options->dtype, path))
            return false;
    }
    return true;
}
