#include "commands.h"
#include "files.h"
#include "message.h"
#include "symm_operands.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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

/* A single A or B serves the whole batch. */
static size_t stride_of(const symm_job *s, size_t operand)
{
    const array *a = &s->arrays[operand];
    return (operand == C || batch_axes(a)) && s->options.batch ? a->count / s->options.batch : 0;
}

static extent extent_in(const symm_job *s, size_t operand, size_t member)
{
    const size_t stride = stride_of(s, operand);
    return extent_of(&s->arrays[operand], member * stride,
                     stride ? stride : s->arrays[operand].count);
}

static bool allocate(symm_job *s)
{
    s->addends = calloc(s->options.batch + 1, sizeof *s->addends);
    s->statuses = calloc(s->options.batch + 1, sizeof *s->statuses);
    if (!s->addends || !s->statuses)
        return FAIL("the host is out of memory");
    for (size_t i = 0; i < s->options.batch; i++)
        s->addends[i] = s->beta != 0 ? extent_in(s, C, i) : (extent){-INFINITY, true};
    for (size_t i = 0; i < OPERANDS; i++)
        if (!(s->buffers[i] = job_buffer(&s->common, &s->arrays[i], s->options.dtype)))
            return false;
    return true;
}

static ekiln_status run_once(const ekiln_launch *launch, void *user)
{
    symm_job *s = user;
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
    job_print_failed(&out, s->statuses, options->batch);
    json_close(&out, '}');
}

/* A small result is no loss where its terms were larger, and cancelled. */
static ekiln_status judge_range(const symm_job *s, extent a, extent b, extent c, extent result)
{
    const job *j = &s->common;
    const ekiln_dtype dtype = s->options.dtype;
    if (!a.finite || !b.finite || !c.finite)
        return EKILN_OK;
    if (!result.finite)
        return EKILN_NOT_FINITE;
    const double product = log2(fabs(s->alpha)) + a.size + b.size;
    const double addend = log2(fabs(s->beta)) + c.size;
    const int digits = dtype == EKILN_F64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    const bool loses_product =
        underflows(j, dtype == EKILN_F64 ? dtype : EKILN_F32, a.size + b.size) ||
        is_flushed(j, dtype, a.size) || is_flushed(j, dtype, b.size);
    return underflows(j, dtype, fmax(result.size, fmax(product, addend))) ||
                   (loses_product && product > addend - digits) ||
                   (is_flushed(j, dtype, c.size) && addend > product - digits)
               ? EKILN_MISSED
               : EKILN_OK;
}

static void judge_ranges(symm_job *s)
{
    extent factors[] = {{-INFINITY, true}, {-INFINITY, true}};
    for (size_t i = 0; i < s->options.batch; i++) {
        for (size_t operand = A; operand < C && s->alpha != 0; operand++)
            if (i == 0 || stride_of(s, operand))
                factors[operand] = extent_in(s, operand, i);
        s->statuses[i] = judge_range(s, factors[A], factors[B], s->addends[i], extent_in(s, C, i));
    }
}

static size_t count_not_finite(const array *a)
{
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++)
        count += !isfinite(array_get(a, i));
    return count;
}

static int execute(symm_job *s)
{
    if (s->common.engine == EKILN_ENGINE_CLBLAST) {
        note("the clblast engine is not available for symm");
        return EXIT_FAILURE;
    }
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    if (!job_open_device(&s->common) || !load_symm_operands(s) ||
        !succeeded(ekiln_symm_create(s->common.context, &s->options, &s->plan)) || !allocate(s) ||
        !succeeded(job_time(&s->common, run_once, &launch, s)) || !fetch_result(s) ||
        !save_array(s->common.output, &s->arrays[C]))
        return EXIT_FAILURE;
    const size_t not_finite = count_not_finite(&s->arrays[C]);
    if (not_finite > 0)
        note("%zu of the result's %zu entries are NaN or infinite in %s", not_finite,
             s->arrays[C].count, ekiln_dtype_name(s->options.dtype));
    judge_ranges(s);
    const int status =
        report_range(s->statuses, s->options.batch, s->options.dtype, "products", "--alpha");
    print_summary(s);
    return status;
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
        status = execute(&s);
    for (size_t i = 0; i < OPERANDS; i++) {
        if (s.buffers[i])
            clReleaseMemObject(s.buffers[i]);
        free(s.arrays[i].data);
    }
    ekiln_symm_destroy(s.plan);
    job_close_device(&s.common);
    free(s.addends);
    free(s.statuses);
    return status;
}
