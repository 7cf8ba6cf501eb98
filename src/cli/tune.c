#include "entry.h"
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
    if (!t->common.as_json && !r->all && !row->is_default && !row->chosen &&
        row->status == EKILN_OK)
        return;
    table_begin_row(
        t, "Contest                                  Candidate                       ms  Speedup");
    if (t->common.as_json) {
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
    const bool tuned = succeeded(ekiln_tune(t->common.context, &options));
    if (t->rows == 0)
        return tuned;
    table_end(t);
    if (t->common.as_json) {
        json_bool(&t->out, "stored", tuned && *folder);
        json_close(&t->out, '}');
    } else if (tuned) {
        printf("%zu of %zu choices differ from the defaults. %s%s\n", r->changed, r->contests,
               *folder ? "The tuning is in " : "With no cache, nothing is stored.", folder);
    }
    return tuned;
}

static bool reset(const command *cmd)
{
    if (!succeeded(ekiln_tune_reset(cmd->context)))
        return false;
    if (cmd->as_json) {
        json out = {0};
        json_open(&out, NULL, '{');
        json_text(&out, "device", cmd->device.name);
        json_bool(&out, "stored", false);
        json_close(&out, '}');
    } else {
        printf("%s now has the defaults.\n", cmd->device.name);
    }
    return true;
}

static int run_command(int argc, char **argv)
{
    request r = {{COMMAND_INIT}};
    command *cmd = &r.table.common;
    const option_row rows[] = {
        TABLE_OPTION_ROWS(&r.table),
        {"all", NULL, "List the candidates that lost too.", .flag = &r.all},
        {"reset", NULL, "Measure nothing, and remove this device's tuning.", .flag = &r.reset},
        {"no-cache", NULL, "Measure, and keep nothing.", .flag = &cmd->no_cache},
        {"verbose", NULL, "Log each kernel that is compiled.", .flag = &cmd->verbose},
        {0}};
    const command_line line = {"tune [options]", rows};
    const int parsed = parse_command_line(argc, argv, &line);
    if (parsed != PROCEED)
        return parsed;
    if (r.reset && (cmd->no_cache || r.table.only || r.table.skip || cmd->dtype != UNSET)) {
        note(
            "--reset removes the whole tuning from the cache, and takes no --only, --skip, --dtype "
            "or --no-cache");
        return wrong_usage(&line);
    }
    ekiln_cache_info cache = EKILN_CACHE_INFO_INIT;
    const bool done =
        (cmd->no_cache || succeeded(ekiln_cache_describe(cmd->cache_directory, &cache))) &&
        table_start(&r.table) && command_open_device(cmd) &&
        (r.reset ? reset(cmd) : tune(&r, cache.directory));
    command_close_device(cmd);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command_entry TUNE_COMMAND = {"tune", run_command,
                                    "measure which engines and tiles are fastest on the device"};
