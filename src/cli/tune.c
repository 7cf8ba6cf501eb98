#include "commands.h"
#include "message.h"
#include "table.h"

#include <eigenkiln/cache.h>
#include <eigenkiln/tune.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    table table;
    bool all, reset;
    size_t contests, changed;
} request;

static void print_row(void *user, const ekiln_tune_row *row)
{
    request *r = user;
    table *t = &r->table;
    r->contests += row->is_default;
    r->changed += row->chosen && !row->is_default;
    if (!t->job.as_json && !r->all && !row->is_default && !row->chosen && row->status == EKILN_OK)
        return;
    table_begin_row(
        t, "Contest                                  Candidate                       ms  Speedup");
    if (t->job.as_json) {
        json_open(&t->out, NULL, '{');
        json_text(&t->out, "contest", row->contest);
        json_text(&t->out, "candidate", row->candidate);
        json_bool(&t->out, "default", row->is_default);
        json_bool(&t->out, "chosen", row->chosen);
        json_number(&t->out, "time_ms", row->time_ms);
        json_number(&t->out, "speedup", row->speedup);
    } else {
        printf("%-41s%-25s%9.3f%9.2f%s\n", row->is_default ? row->contest : "", row->candidate,
               row->time_ms, row->speedup,
               row->status != EKILN_OK ? "  FAILED"
               : row->chosen           ? "  chosen"
                                       : "");
    }
    table_end_row(t, row->status, row->cause);
}

static bool tune(request *r, const char *folder)
{
    table *t = &r->table;
    ekiln_tune_options options = EKILN_TUNE_OPTIONS_INIT;
    options.only = t->words;
    options.skip = t->skip;
    options.progress = show_bar;
    options.report = print_row;
    options.report_user = r;
    const bool tuned = succeeded(ekiln_tune(t->job.context, &options));
    if (t->rows == 0)
        return tuned;
    table_end(t);
    if (t->job.as_json) {
        json_bool(&t->out, "stored", tuned && *folder);
        json_close(&t->out, '}');
    } else if (tuned) {
        printf("%zu of %zu choices differ from the defaults. %s%s\n", r->changed, r->contests,
               *folder ? "The tuning is in " : "With no cache, nothing is stored.", folder);
    }
    return tuned;
}

static bool reset(const job *j)
{
    if (!succeeded(ekiln_tune_reset(j->context)))
        return false;
    if (j->as_json) {
        json out = {0};
        json_open(&out, NULL, '{');
        json_text(&out, "device", j->device.name);
        json_bool(&out, "stored", false);
        json_close(&out, '}');
    } else {
        printf("%s now has the defaults.\n", j->device.name);
    }
    return true;
}

int tune_command(int argc, char **argv)
{
    request r = {{JOB_INIT}};
    job *j = &r.table.job;
    const option_row rows[] = {
        TABLE_OPTION_ROWS(&r.table),
        {"all", NULL, "List the candidates that lost too.", .flag = &r.all},
        {"reset", NULL, "Measure nothing, and remove this device's tuning.", .flag = &r.reset},
        {"no-cache", NULL, "Measure, and keep nothing.", .flag = &j->no_cache},
        {"verbose", NULL, "Log each kernel that is compiled.", .flag = &j->verbose},
        {0}};
    const command_line line = {"tune [options]", rows};
    const int parsed = parse_command_line(argc, argv, &line);
    if (parsed != PROCEED)
        return parsed;
    if (r.reset && (j->no_cache || r.table.only || r.table.skip || j->dtype != UNSET)) {
        note(
            "--reset removes the whole tuning from the cache, and takes no --only, --skip, --dtype "
            "or --no-cache");
        return wrong_usage(&line);
    }
    ekiln_cache_info cache = EKILN_CACHE_INFO_INIT;
    const bool done =
        (j->no_cache || succeeded(ekiln_cache_describe(j->cache_directory, &cache))) &&
        table_start(&r.table) && job_open_device(j) &&
        (r.reset ? reset(j) : tune(&r, cache.directory));
    job_close_device(j);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
