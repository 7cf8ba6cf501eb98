#include "command.h"
#include "entry.h"
#include "files.h"
#include "message.h"
#include "range.h"

#include <eigenkiln/hadamard.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct hadamard_command {
    command common;
    const char *input;
    const char *table_path;
    double scale;
    ekiln_hadamard_options options;

    array rows; /* then the results */
    extent *inputs;
    ekiln_status *statuses;
    int8_t *table;
    ekiln_hadamard *plan;
    cl_mem buffers[2];
} hadamard_command;

static int parse(int argc, char **argv, hadamard_command *h)
{
    const option_row rows[] = {
        {"scale", "S", "Multiplies the result. Default: 1 over the root of the length.",
         .number = &h->scale, .least = -INFINITY},
        {"transpose", NULL, "Use the matrix's transpose, which undoes the transform.",
         .flag = &h->options.transpose},
        {"table", "FILE", "Your own Hadamard matrix, as the factor beside a power of two.",
         .text = &h->table_path},
        COMMAND_OPTION_ROWS(&h->common),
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

static bool take_signs(hadamard_command *h, const array *entries)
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

static bool load_table(hadamard_command *h)
{
    array entries;
    const bool loaded =
        load_array(h->table_path, &(array_gate){admits_table, h->table_path}, &entries) &&
        take_signs(h, &entries);
    free(entries.data);
    return loaded;
}

static ekiln_hadamard_options options_for(const hadamard_command *h, const array *file)
{
    ekiln_hadamard_options options = h->options;
    options.length = file->shape[file->rank - 1];
    options.batch = options.length ? file->count / options.length : 0;
    options.dtype = command_dtype(&h->common, file);
    options.engine = (ekiln_engine)h->common.engine;
    return options;
}

/* A plan costs nothing until it runs, so one made here refuses a length before the data is read. */
static bool admits(const array *header, const void *user)
{
    const hadamard_command *h = user;
    if (header->rank == 0)
        return FAIL("%s: a single number has no axis to transform", h->input);
    if (!command_has_type(&h->common, header, h->input, ""))
        return false;
    const ekiln_hadamard_options options = options_for(h, header);
    ekiln_hadamard *plan = NULL;
    if (ekiln_hadamard_create(h->common.context, &options, &plan) != EKILN_OK)
        return FAIL("%s: %s", h->input, ekiln_last_error());
    ekiln_hadamard_destroy(plan);
    const double bytes = (double)header->count * (double)ekiln_dtype_bytes(options.dtype);
    return command_fits(&h->common, h->input, bytes, 2 * bytes) &&
           can_save_array(h->common.output, header->rank);
}

static bool load(hadamard_command *h)
{
    if ((h->table_path && !load_table(h)) ||
        !command_load(&h->common, h->input, admits, h, &h->rows))
        return false;
    h->options = options_for(h, &h->rows);
    return array_check_ranges(&h->rows, 1, h->options.dtype, h->input) &&
           array_convert(&h->rows, h->options.dtype, h->input);
}

static bool allocate(hadamard_command *h)
{
    const size_t length = h->options.length;
    h->inputs = calloc(h->options.batch + 1, sizeof *h->inputs);
    h->statuses = calloc(h->options.batch + 1, sizeof *h->statuses);
    if (!h->inputs || !h->statuses)
        return FAIL("the host is out of memory");
    for (size_t i = 0; i < h->options.batch; i++)
        h->inputs[i] = extent_of(&h->rows, i * length, length);
    return (h->buffers[0] = command_buffer(&h->common, &h->rows, h->options.dtype)) &&
           (h->buffers[1] = command_buffer(&h->common, &h->rows, h->options.dtype));
}

static ekiln_status run_once(const ekiln_launch *launch, void *user)
{
    hadamard_command *h = user;
    const ekiln_view x = EKILN_VIEW_INIT(h->buffers[0]);
    const ekiln_view y = EKILN_VIEW_INIT(h->buffers[1]);
    return ekiln_hadamard_run(h->plan, launch, &x, &y, h->scale);
}

/* Some entry of a result is at least the scale times the row's largest. */
static void judge_range(hadamard_command *h)
{
    const size_t length = h->options.length;
    const ekiln_dtype dtype = h->options.dtype;
    const double scale =
        h->scale == EKILN_DEFAULT_SCALE ? 1 / sqrt((double)length) : fabs(h->scale);
    for (size_t i = 0; i < h->options.batch; i++) {
        const extent input = h->inputs[i];
        const extent result = extent_of(&h->rows, i * length, length);
        if (input.finite && !result.finite)
            h->statuses[i] = EKILN_NOT_FINITE;
        else if (input.finite &&
                 (is_flushed(&h->common, dtype, input.size) ||
                  underflows(&h->common, dtype, fmax(result.size, input.size + log2(scale)))))
            h->statuses[i] = EKILN_MISSED;
    }
}

static void print_summary(const hadamard_command *h)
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
    command_print_json(&h->common, &out, workspace);
    json_number(&out, "factor_order", (double)info.factor_order);
    json_number(&out, "passes", info.passes);
    json_text(&out, "engine",
              info.engine == EKILN_ENGINE_AUTO ? "none" : ekiln_engine_name(info.engine));
    json_bool(&out, "narrowed", false);
    command_print_failed(&out, h->statuses, h->options.batch);
    json_close(&out, '}');
}

static int execute(hadamard_command *h)
{
    const ekiln_launch launch = EKILN_LAUNCH_INIT;
    if (!command_open_device(&h->common) || !load(h) ||
        !succeeded(ekiln_hadamard_create(h->common.context, &h->options, &h->plan)) ||
        !succeeded(ekiln_hadamard_prepare(h->plan)) || !allocate(h) ||
        !succeeded(command_time(&h->common, run_once, &launch, h)) ||
        !command_download(&h->common, h->buffers[1], &h->rows, h->options.dtype) ||
        !save_array(h->common.output, &h->rows))
        return EXIT_FAILURE;
    judge_range(h);
    const int status =
        report_range(h->statuses, h->options.batch, h->options.dtype, "rows", "--scale");
    print_summary(h);
    return status;
}

static int run_command(int argc, char **argv)
{
    hadamard_command h = {.common = COMMAND_INIT,
                          .scale = EKILN_DEFAULT_SCALE,
                          .options = EKILN_HADAMARD_OPTIONS_INIT};
    int status = parse(argc, argv, &h);
    if (status == PROCEED)
        status = execute(&h);
    for (size_t i = 0; i < 2; i++)
        if (h.buffers[i])
            clReleaseMemObject(h.buffers[i]);
    ekiln_hadamard_destroy(h.plan);
    command_close_device(&h.common);
    free(h.table);
    free(h.rows.data);
    free(h.inputs);
    free(h.statuses);
    return status;
}

const command_entry HADAMARD_COMMAND = {"hadamard", run_command,
                                        "multiply each row by a Hadamard matrix"};
