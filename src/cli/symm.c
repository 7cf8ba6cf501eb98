#include "commands.h"
#include "files.h"
#include "job.h"
#include "message.h"
#include "symmetry.h"

#include <eigenkiln/symm.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    A,
    B,
    C,
    OPERANDS
};

typedef struct symm_job {
    job common;
    const char *paths[OPERANDS];
    int triangle;
    bool symmetrize;
    double alpha, beta;
    ekiln_symm_options options;

    array arrays[OPERANDS];
    void *result; /* only if the library must narrow doubles on the host */
    cl_mem buffers[OPERANDS];
    ekiln_symm *plan;
    ekiln_symm_report report;
} symm_job;

static const char *conflict(const symm_job *s, ekiln_symm_variant by_engine)
{
    if (!s->common.output)
        return "-o must name the output file";
    if (s->symmetrize && s->triangle != UNSET)
        return "--uplo and --symmetrize exclude each other";
    if (s->paths[C] ? isnan(s->beta) : fabs(s->beta) > 0)
        return "--beta and --c go together";
    if (by_engine && s->options.variant &&
        (by_engine == EKILN_SYMM_TILED) == (s->options.variant == EKILN_SYMM_MATRIX_UNITS))
        return "--engine and --variant disagree";
    return NULL;
}

static int parse(int argc, char **argv, symm_job *s)
{
    int side = EKILN_LEFT;
    int variant = EKILN_SYMM_AUTO;
    const option_row rows[] = {
        {"side", "left|right", "Where A stands. Default: left.", .choice = &side},
        {"alpha", "X", "Multiplies the product. Default: 1.", .number = &s->alpha,
         .least = -INFINITY},
        {"beta", "Y", "Multiplies the matrix of --c.", .number = &s->beta, .least = -INFINITY},
        {"c", "FILE", "A matrix to add to the product.", .text = &s->paths[C]},
        {"uplo", "lower|upper", "Read only this triangle of A.", .choice = &s->triangle},
        {"symmetrize", NULL, "Take the mean of A and its transpose.", .flag = &s->symmetrize},
        {"variant", "auto|tiled|matrix-units|thin|sub-group|plain", "Use this kernel.",
         .choice = &variant},
        JOB_OPTION_ROWS(&s->common),
        {0},
    };
    const command_line line = {"symm A B -o OUT [options]", rows, s->paths, 2};
    const int parsed = parse_command_line(argc, argv, &line);
    if (parsed != PROCEED)
        return parsed;
    const ekiln_symm_variant by_engine = s->common.engine == EKILN_ENGINE_TILED ? EKILN_SYMM_TILED
                                         : s->common.engine == EKILN_ENGINE_MATRIX_UNITS
                                             ? EKILN_SYMM_MATRIX_UNITS
                                             : EKILN_SYMM_AUTO;
    s->options.side = (ekiln_side)side;
    s->options.triangle = s->triangle == UNSET ? EKILN_LOWER : (ekiln_triangle)s->triangle;
    s->options.variant = variant ? (ekiln_symm_variant)variant : by_engine;
    if (conflict(s, by_engine)) {
        note("%s", conflict(s, by_engine));
        return wrong_usage(&line);
    }
    s->beta = s->paths[C] ? s->beta : 0;
    return PROCEED;
}

static size_t batch_axes(const array *a)
{
    return a->rank > 2 ? a->rank - 2 : 0;
}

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
        widest.f16 &= s->arrays[i].f16;
        largest = fmax(largest, (double)s->arrays[i].count);
        total += (double)s->arrays[i].count;
    }
    const ekiln_dtype dtype = job_dtype(&s->common, &widest);
    const double bytes = (double)ekiln_dtype_bytes(
        dtype == EKILN_F64 && !s->common.device.has_f64 ? EKILN_F32 : dtype);
    return job_fits(&s->common, s->paths[operand], largest * bytes, total * bytes);
}

static bool admits_a(const array *header, const void *user)
{
    const symm_job *s = user;
    if (header->rank < 2)
        return FAIL("%s: a matrix has two axes, and this array has %zu", s->paths[A], header->rank);
    const size_t *sides = header->shape + header->rank - 2;
    if (sides[0] != sides[1])
        return FAIL("%s: the matrix is %zu x %zu, and must be square", s->paths[A], sides[0],
                    sides[1]);
    return fits_with(s, A, header, 0);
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

static bool load(symm_job *s)
{
    static bool (*const gates[])(const array *, const void *) = {admits_a, admits_b, admits_c};
    array *arrays = s->arrays;
    array widest = {.f16 = true};
    for (size_t i = 0; i < OPERANDS && s->paths[i]; i++) {
        if (!load_array(s->paths[i], &(array_gate){gates[i], s}, &arrays[i]))
            return false;
        widest.f64 |= arrays[i].f64;
        widest.f16 &= arrays[i].f16;
    }
    ekiln_symm_options *options = &s->options;
    options->dtype = job_dtype(&s->common, &widest);
    if (s->symmetrize)
        symmetrize(&arrays[A]);
    else if (s->triangle == UNSET && s->alpha != 0 &&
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
    for (size_t i = 0; i < OPERANDS; i++)
        if (!array_convert(&arrays[i], options->dtype,
                           s->paths[i] ? s->paths[i] : s->common.output))
            return false;
    return true;
}

static bool allocate(symm_job *s)
{
    if (job_narrows(&s->common, s->options.dtype)) {
        s->result = malloc(array_bytes(&s->arrays[C]) + 1);
        return s->result || FAIL("the host is out of memory");
    }
    for (size_t i = 0; i < OPERANDS; i++)
        if (!(s->buffers[i] = job_buffer(&s->common, &s->arrays[i], s->options.dtype)))
            return false;
    return true;
}

/* A single A or B serves the whole batch. */
static size_t stride_of(const symm_job *s, size_t operand)
{
    const array *a = &s->arrays[operand];
    return (operand == C || batch_axes(a)) && s->options.batch ? a->count / s->options.batch : 0;
}

static ekiln_status run_on_host(symm_job *s, ekiln_launch launch)
{
    memcpy(s->result, s->arrays[C].data, array_bytes(&s->arrays[C]));
    launch.batch = stride_of(s, A) && stride_of(s, B) ? s->options.batch : 1;
    ekiln_status status = EKILN_OK;
    for (size_t i = 0; i < s->options.batch && status == EKILN_OK; i += launch.batch)
        status = ekiln_symm_run_host(
            s->plan, &launch, s->alpha, (double *)s->arrays[A].data + i * stride_of(s, A),
            EKILN_DENSE, (double *)s->arrays[B].data + i * stride_of(s, B), EKILN_DENSE, s->beta,
            (double *)s->result + i * stride_of(s, C), EKILN_DENSE, &s->report);
    return status;
}

static ekiln_status run_once(const ekiln_launch *launch, void *user)
{
    symm_job *s = user;
    if (s->result)
        return run_on_host(s, *launch);
    ekiln_view views[OPERANDS];
    for (size_t i = 0; i < OPERANDS; i++)
        views[i] = (ekiln_view){sizeof *views, s->buffers[i], 0, EKILN_DENSE, stride_of(s, i)};
    return ekiln_symm_run(s->plan, launch, s->alpha, &views[A], &views[B], s->beta, &views[C],
                          &s->report);
}

/* Repeats add to C again and again, so the result then takes one more run, from the file's C. */
static bool fetch_result(symm_job *s)
{
    array *c = &s->arrays[C];
    if (s->result) {
        memcpy(c->data, s->result, array_bytes(c));
        return true;
    }
    if (s->common.repeat > 0 && s->beta != 0) {
        clReleaseMemObject(s->buffers[C]);
        if (!(s->buffers[C] = job_buffer(&s->common, c, s->options.dtype)) ||
            !succeeded(run_once(NULL, s)))
            return false;
    }
    return job_download(&s->common, s->buffers[C], c, s->options.dtype);
}

static void print_summary(const symm_job *s)
{
    const ekiln_symm_options *options = &s->options;
    const ekiln_symm_variant ran = s->report.variant;
    const char *variant = ran == EKILN_SYMM_AUTO ? "none" : ekiln_symm_variant_name(ran);
    if (!s->common.as_json) {
        printf("Computed %zu product%s of %zu x %zu in %s\non %s, in %.3f ms. Variant: %s.\n",
               options->batch, options->batch == 1 ? "" : "s", options->rows, options->columns,
               ekiln_dtype_name(options->dtype), s->common.device.name, s->common.time_ms, variant);
        return;
    }
    json out = {0};
    json_open(&out, NULL, '{');
    job_print_json(&s->common, &out, s->report.workspace_bytes);
    json_text(&out, "variant", variant);
    json_text(&out, "engine",
              ran == EKILN_SYMM_AUTO || ran == EKILN_SYMM_MATRIX_UNITS ? variant : "tiled");
    json_bool(&out, "narrowed", s->report.narrowed);
    job_print_failed(&out, NULL, 0);
    json_close(&out, '}');
}

static size_t count_not_finite(const array *a)
{
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++)
        count += !isfinite(array_get(a, i));
    return count;
}

static bool execute(symm_job *s)
{
    if (s->common.engine == EKILN_ENGINE_CLBLAST)
        return FAIL("the clblast engine is not available for symm");
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    if (!job_open_device(&s->common) || !load(s) ||
        !succeeded(ekiln_symm_create(s->common.context, &s->options, &s->plan)) || !allocate(s) ||
        !succeeded(job_time(&s->common, run_once, &launch, s)) || !fetch_result(s) ||
        !save_array(s->common.output, &s->arrays[C]))
        return false;
    const size_t not_finite = count_not_finite(&s->arrays[C]);
    if (not_finite > 0)
        note("%zu of the result's %zu entries are NaN or infinite in %s", not_finite,
             s->arrays[C].count, ekiln_dtype_name(s->options.dtype));
    print_summary(s);
    return true;
}

int symm_command(int argc, char **argv)
{
    symm_job s = {.common = JOB_INIT,
                  .triangle = UNSET,
                  .alpha = 1,
                  .beta = NAN,
                  .options = EKILN_SYMM_OPTIONS_INIT,
                  .report = EKILN_SYMM_REPORT_INIT};
    int status = parse(argc, argv, &s);
    if (status == PROCEED)
        status = execute(&s) ? EXIT_SUCCESS : EXIT_FAILURE;
    for (size_t i = 0; i < OPERANDS; i++) {
        if (s.buffers[i])
            clReleaseMemObject(s.buffers[i]);
        free(s.arrays[i].data);
    }
    ekiln_symm_destroy(s.plan);
    job_close_device(&s.common);
    free(s.result);
    return status;
}
