#include "commands.h"
#include "message.h"
#include "table.h"

#include <eigenkiln/selftest.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    table table;
    size_t failures;
} request;

static void print_row(void *user, const ekiln_selftest_row *row)
{
    request *r = user;
    table *t = &r->table;
    r->failures += row->status != EKILN_OK;
    table_begin_row(t,
                    "Operation Type  Method                    Shape              Error    Limit   "
                    "     ms  Result");
    if (t->job.as_json) {
        json_open(&t->out, NULL, '{');
        json_text(&t->out, "operation", row->operation);
        json_text(&t->out, "dtype", ekiln_dtype_name(row->dtype));
        json_text(&t->out, "method", row->method);
        json_text(&t->out, "shape", row->shape);
        json_number(&t->out, "error", row->error);
        json_number(&t->out, "limit", row->limit);
        json_number(&t->out, "time_ms", row->time_ms);
        json_bool(&t->out, "passed", row->status == EKILN_OK);
    } else {
        printf("%-10s%-6s%-26s%-15s%9.1e%9.1e%10.3f  %s\n", row->operation,
               ekiln_dtype_name(row->dtype), row->method, row->shape, row->error, row->limit,
               row->time_ms, row->status == EKILN_OK ? "ok" : "FAILED");
    }
    table_end_row(t, row->status, row->cause);
}

static bool selftest(request *r)
{
    table *t = &r->table;
    ekiln_selftest_options options = EKILN_SELFTEST_OPTIONS_INIT;
    options.only = t->words;
    options.skip = t->skip;
    options.repeat = t->job.repeat ? (size_t)t->job.repeat : options.repeat;
    options.progress = show_bar;
    options.report = print_row;
    options.report_user = r;
    const ekiln_status status = ekiln_selftest(t->job.context, &options);
    if (t->rows == 0)
        return succeeded(status);
    table_end(t);
    if (t->job.as_json) {
        json_bool(&t->out, "passed", status == EKILN_OK);
        json_close(&t->out, '}');
    } else {
        printf("%zu of %zu rows passed.\n", t->rows - r->failures, t->rows);
    }
    fflush(stdout);
    return status == EKILN_OK || FAIL("%s", ekiln_last_error());
}

int selftest_command(int argc, char **argv)
{
    request r = {{JOB_INIT}};
    job *j = &r.table.job;
    const option_row rows[] = {
        TABLE_OPTION_ROWS(&r.table),
        {"engine", "auto|clblast|tiled|matrix-units", "Keep to this engine.", .choice = &j->engine},
        {"repeat", "N", "Time N runs after a warm-up. Default: 3.", .count = &j->repeat,
         .least = 1},
        JOB_KERNEL_ROWS(j),
        {0}};
    const int parsed = parse_command_line(argc, argv, &(command_line){"selftest [options]", rows});
    if (parsed != PROCEED)
        return parsed;
    const bool passed = table_open(&r.table) && selftest(&r);
    job_close_device(j);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
