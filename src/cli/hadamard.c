#include "commands.h"
#include "files.h"
#include "job.h"
#include "message.h"

#include <eigenkiln/hadamard.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct hadamard_job {
    job common;
    const char *input;
    const char *table_path;
    double scale;
    ekiln_hadamard_options options;

    array rows, results;
    int8_t *table;
    ekiln_hadamard *plan;
    cl_mem buffers[2]; /* none if the library must narrow doubles on the host */
} hadamard_job;

static int parse(int argc, char **argv, hadamard_job *h)
{
    const option_row rows[] = {
        {"scale", "S", "Multiplies the result. Default: 1 over the root of the length.",
         .number = &h->scale, .least = -INFINITY},
        {"transpose", NULL, "Use the matrix's transpose, which undoes the transform.",
         .flag = &h->options.transpose},
        {"table", "FILE", "Your own Hadamard matrix, as the factor beside a power of two.",
         .text = &h->table_path},
        JOB_OPTION_ROWS(&h->common),
        {0},
    };
    const command_line line = {"hadamard IN -o OUT [options]", rows, &h->input, 1};
    const int parsed = parse_command_line(argc, argv, &line);
    if (parsed != PROCEED || h->common.output)
        return parsed;
    note("-o must name the output file");
    return wrong_usage(&line);
}

static bool admits_table(const array *header, const void *user)
{
    const char *path = user;
    if (header->rank != 2)
        return FAIL("%s: a table has two axes, and this array has %zu", path, header->rank);
    return (header->shape[0] == header->shape[1] && header->count > 0 &&
            header->shape[0] <= EKILN_HADAMARD_MAX_FACTOR) ||
           FAIL("%s: the table is %zu x %zu, and must be square, of order 1 to %d", path,
                header->shape[0], header->shape[1], EKILN_HADAMARD_MAX_FACTOR);
}

static bool take_signs(hadamard_job *h, const array *entries)
{
    const size_t order = h->options.table_order = entries->shape[0];
    h->options.table = h->table = malloc(entries->count);
    if (!h->table)
        return FAIL("the host is out of memory");
    for (size_t i = 0; i < entries->count; i++) {
        const double entry = array_get(entries, i);
        if (fabs(entry) != 1)
            return FAIL("%s: the table is not a Hadamard matrix: entry (%zu, %zu) is %.17g, and "
                        "must be 1 or -1",
                        h->table_path, i / order, i % order, entry);
        h->table[i] = (int8_t)entry;
    }
    return true;
}

static bool load_table(hadamard_job *h)
{
    array entries;
    const bool loaded =
        load_array(h->table_path, &(array_gate){admits_table, h->table_path}, &entries) &&
        take_signs(h, &entries);
    free(entries.data);
    return loaded;
}

static ekiln_hadamard_options options_for(const hadamard_job *h, const array *file)
{
    ekiln_hadamard_options options = h->options;
    options.length = file->shape[file->rank - 1];
    options.batch = options.length ? file->count / options.length : 0;
    options.dtype = job_dtype(&h->common, file);
    options.engine = (ekiln_engine)h->common.engine;
    return options;
}

/* A plan costs nothing until it runs, so one made here refuses a length before the data is read. */
static bool admits(const array *header, const void *user)
{
    const hadamard_job *h = user;
    if (header->rank == 0)
        return FAIL("%s: a single number has no axis to transform", h->input);
    const ekiln_hadamard_options options = options_for(h, header);
    ekiln_hadamard *plan = NULL;
    if (ekiln_hadamard_create(h->common.context, &options, &plan) != EKILN_OK)
        return FAIL("%s: %s", h->input, ekiln_last_error());
    ekiln_hadamard_destroy(plan);
    const bool narrows = options.dtype == EKILN_F64 && !h->common.device.has_f64;
    const double bytes =
        (double)header->count * (double)ekiln_dtype_bytes(narrows ? EKILN_F32 : options.dtype);
    return job_fits(&h->common, h->input, bytes, 2 * bytes) &&
           can_save_array(h->common.output, header->rank);
}

static bool load(hadamard_job *h)
{
    if ((h->table_path && !load_table(h)) ||
        !load_array(h->input, &(array_gate){admits, h}, &h->rows))
        return false;
    h->options = options_for(h, &h->rows);
    return array_convert(&h->rows, h->options.dtype, h->input);
}

static bool allocate(hadamard_job *h)
{
    h->results = h->rows;
    if (job_narrows(&h->common, h->options.dtype)) {
        h->results.data = NULL;
        return array_allocate(&h->results, NULL, h->common.output);
    }
    /* Once uploaded, the input's memory is free to take the result. */
    h->rows.data = NULL;
    return (h->buffers[0] = job_buffer(&h->common, &h->results, h->options.dtype)) &&
           (h->buffers[1] = job_buffer(&h->common, &h->results, h->options.dtype));
}

static ekiln_status run_once(const ekiln_launch *launch, void *user)
{
    hadamard_job *h = user;
    if (!h->buffers[0])
        return ekiln_hadamard_run_host(h->plan, launch, h->rows.data, EKILN_DENSE, h->results.data,
                                       EKILN_DENSE, h->scale);
    const ekiln_view x = EKILN_VIEW_INIT(h->buffers[0]);
    const ekiln_view y = EKILN_VIEW_INIT(h->buffers[1]);
    return ekiln_hadamard_run(h->plan, launch, &x, &y, h->scale);
}

static size_t rows_not_finite(const array *a, size_t length)
{
    size_t rows = 0;
    for (size_t start = 0; start < a->count; start += length) {
        size_t i = 0;
        while (i < length && isfinite(array_get(a, start + i)))
            i++;
        rows += i < length;
    }
    return rows;
}

static void print_summary(const hadamard_job *h)
{
    ekiln_hadamard_info info = EKILN_HADAMARD_INFO_INIT;
    uint64_t workspace = 0;
    ekiln_hadamard_describe(h->plan, &info);
    ekiln_hadamard_workspace(h->plan, &workspace);
    if (!h->common.as_json) {
        printf("Transformed %zu row%s of length %zu = %zu x %zu in %s\non %s, in %.3f ms and %u "
               "pass%s.\n",
               h->options.batch, h->options.batch == 1 ? "" : "s", h->options.length,
               info.factor_order, h->options.length / info.factor_order,
               ekiln_dtype_name(h->options.dtype), h->common.device.name, h->common.time_ms,
               info.passes, info.passes == 1 ? "" : "es");
        return;
    }
    json out = {0};
    json_open(&out, NULL, '{');
    job_print_json(&h->common, &out, workspace);
    json_number(&out, "factor_order", (double)info.factor_order);
    json_number(&out, "passes", info.passes);
    json_text(&out, "engine",
              info.engine == EKILN_ENGINE_AUTO ? "none" : ekiln_engine_name(info.engine));
    json_bool(&out, "narrowed", !h->buffers[0]);
    job_print_failed(&out, NULL, 0);
    json_close(&out, '}');
}

static bool execute(hadamard_job *h)
{
    if (!job_open_device(&h->common) || !load(h))
        return false;
    const size_t bad_rows = rows_not_finite(&h->rows, h->options.length);
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    if (!succeeded(ekiln_hadamard_create(h->common.context, &h->options, &h->plan)) ||
        !succeeded(ekiln_hadamard_prepare(h->plan)) || !allocate(h) ||
        !succeeded(job_time(&h->common, run_once, &launch, h)) ||
        (h->buffers[1] && !job_download(&h->common, h->buffers[1], &h->results, h->options.dtype)))
        return false;
    const size_t overflows = rows_not_finite(&h->results, h->options.length) - bad_rows;
    if (overflows > 0)
        note("the result overflows %s in %zu of %zu rows: use a smaller --scale or a wider --dtype",
             ekiln_dtype_name(h->options.dtype), overflows, h->options.batch);
    if (!save_array(h->common.output, &h->results))
        return false;
    print_summary(h);
    return true;
}

int hadamard_command(int argc, char **argv)
{
    hadamard_job h = {
        .common = JOB_INIT, .scale = EKILN_DEFAULT_SCALE, .options = EKILN_HADAMARD_OPTIONS_INIT};
    int status = parse(argc, argv, &h);
    if (status == PROCEED)
        status = execute(&h) ? EXIT_SUCCESS : EXIT_FAILURE;
    for (size_t i = 0; i < 2; i++)
        if (h.buffers[i])
            clReleaseMemObject(h.buffers[i]);
    ekiln_hadamard_destroy(h.plan);
    job_close_device(&h.common);
    free(h.table);
    free(h.rows.data);
    free(h.results.data);
    return status;
}
