#include "commands.h"
#include "files.h"
#include "message.h"
#include "symm_operands.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    if (!job_open_device(&s->common) || !load_symm_operands(s) ||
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
