#include "entry.h"
#include "json.h"
#include "message.h"
#include "options.h"
#include "pack_files.h"
#include "temporary_file.h"

#include <eigenkiln/cache.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct request {
    const char **paths;
    pack_files files;
    ekiln_context_options options;
    bool merge_only, as_json, verbose;

    ekiln_pack **inputs;
    size_t input_count;
    ekiln_pack *jobs, *built;
    ekiln_context *context;
} request;

static bool saves(const request *r)
{
    return r->files.pack || r->files.c_source;
}

static ekiln_pack_info info_of(const ekiln_pack *pack)
{
    ekiln_pack_info info = EKILN_PACK_INFO_INIT;
    ekiln_pack_describe(pack, &info);
    return info;
}

static ekiln_target_info target_of(const ekiln_pack *pack, size_t index)
{
    ekiln_target_info info = EKILN_TARGET_INFO_INIT;
    ekiln_pack_describe_target(pack, index, &info);
    return info;
}

static bool is_identifier(const char *name)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return *name > '9' && !name[strspn(name, allowed)];
}

static int parse(int argc, char **argv, request *r)
{
    const option_row rows[] = {
        {"output", "PACK", "Also -o. With no file to write, it only fills the cache.",
         .text = &r->files.pack},
        {"emit-c", "FILE", "Write the pack as a C array.", .text = &r->files.c_source},
        {"symbol", "NAME", "Of that array. Default: eigenkiln_pack.", .text = &r->files.symbol},
        {"merge-only", NULL,
         "Use no device: merge the inputs, or with no file to write, list them.",
         .flag = &r->merge_only},
        DEVICE_ROW(&r->options.device),
        CACHE_DIR_ROW(&r->options.cache_directory),
        {"no-cache", NULL, "Neither read nor write the cache.", .flag = &r->options.no_cache},
        NO_TUNING_ROW(&r->options.no_tuning),
        AVOID_ROW(&r->options.avoided_features),
        {"json", NULL, "Print one JSON object in place of the summary.", .flag = &r->as_json},
        {"verbose", NULL, "Log each kernel that is compiled.", .flag = &r->verbose},
        {0}};
    const command_line line = {"prebuild MANIFEST|PACK... -o PACK [options]", rows, r->paths,
                               ONE_OR_MORE};
    const int parsed = parse_command_line(argc, argv, &line);
    if (parsed != PROCEED)
        return parsed;
    if (!is_identifier(r->files.symbol))
        note("--symbol takes a C identifier, not \"%s\"", r->files.symbol);
    else if (are_one_file(r->files.pack, r->files.c_source))
        note("two outputs are both named %s, or are one file", r->files.pack);
    else
        return PROCEED;
    return wrong_usage(&line);
}

/* A pack may be rebuilt in place, but a manifest must not be lost. */
static bool spares_inputs(const request *r)
{
    for (size_t i = 0; i < r->input_count; i++)
        if (are_one_file(r->files.c_source, r->paths[i]) ||
            (are_one_file(r->files.pack, r->paths[i]) && info_of(r->inputs[i]).targets == 0))
            return FAIL("%s is an input, so name another file to write", r->paths[i]);
    return true;
}

static bool open_inputs(request *r)
{
    for (; r->paths[r->input_count]; r->input_count++)
        if (!succeeded(ekiln_pack_open(r->paths[r->input_count], &r->inputs[r->input_count])))
            return false;
    return succeeded(ekiln_pack_merge(r->inputs, r->input_count, &r->jobs));
}

/* The bar already names the kernel, and the pack is about to stop being stale. */
static void log_warnings(void *user, ekiln_log_level level, const char *message)
{
    const request *r = user;
    if (r->context && (level == EKILN_LOG_WARNING || r->verbose))
        note("%s", message);
}

static bool has_cache(const ekiln_context_options *options)
{
    ekiln_cache_info cache = EKILN_CACHE_INFO_INIT;
    return succeeded(ekiln_cache_describe(options->cache_directory, &cache)) &&
           ((*cache.directory && !options->no_cache) ||
            FAIL("there is no cache to fill: name a pack with -o, or a folder with --cache-dir"));
}

static bool build(request *r)
{
    r->options.log = log_warnings;
    r->options.log_user = r;
    r->options.packs = &r->jobs;
    r->options.pack_count = saves(r);
    r->options.record = "";
    ekiln_prebuild_options options = EKILN_PREBUILD_OPTIONS_INIT;
    options.progress = show_bar;
    if ((!saves(r) && !has_cache(&r->options)) ||
        !succeeded(ekiln_context_create(&r->options, &r->context)) ||
        !succeeded(ekiln_prebuild(r->context, r->jobs, &options, saves(r) ? &r->built : NULL)))
        return false;
    clear_progress();
    for (size_t i = 0; r->built && i < info_of(r->jobs).targets; i++) {
        const ekiln_target_info old = target_of(r->jobs, i);
        if (strcmp(old.library, ekiln_version()) != 0)
            note("left out the stale kernels that Eigenkiln %s built for %s", old.library,
                 old.device);
    }
    return true;
}

static void print_json(const ekiln_pack *pack, const ekiln_context_stats *stats)
{
    const ekiln_pack_info info = info_of(pack);
    json out = {0};
    json_open(&out, NULL, '{');
    json_number(&out, "jobs", (double)info.jobs);
    json_number(&out, "programs_compiled", (double)stats->programs_compiled);
    json_number(&out, "programs_loaded", (double)stats->programs_loaded);
    json_number(&out, "compile_ms", stats->compile_ms);
    json_number(&out, "bytes", (double)info.byte_count);
    json_text(&out, "manifest", info.manifest);
    json_open(&out, "targets", '[');
    for (size_t i = 0; i < info.targets; i++) {
        const ekiln_target_info target = target_of(pack, i);
        json_open(&out, NULL, '{');
        json_text(&out, "device", target.device);
        json_text(&out, "driver", target.driver);
        json_text(&out, "library", target.library);
        json_text(&out, "avoided", target.avoided);
        json_number(&out, "jobs", (double)target.jobs);
        json_number(&out, "programs", (double)target.programs);
        json_number(&out, "verdicts", (double)target.verdicts);
        json_bool(&out, "tuned", target.tuned);
        json_close(&out, '}');
    }
    json_close(&out, ']');
    json_close(&out, '}');
}

static void print_summary(const request *r, const ekiln_pack *pack,
                          const ekiln_context_stats *stats)
{
    const ekiln_pack_info info = info_of(pack);
    if (r->context)
        printf("Programs: %llu compiled, %llu loaded, in %.1f s\n",
               (unsigned long long)stats->programs_compiled,
               (unsigned long long)stats->programs_loaded, stats->compile_ms / 1e3);
    if (saves(r))
        printf("Wrote %s, of %.2f MiB\n", r->files.pack ? r->files.pack : r->files.c_source,
               (double)info.byte_count / (1 << 20));
    else
        fputs(r->context ? "They are in the cache\n" : info.manifest, stdout);
    for (size_t i = 0; (saves(r) || !r->context) && i < info.targets; i++) {
        const ekiln_target_info target = target_of(pack, i);
        printf("# %s%s%s, driver %s, Eigenkiln %s: %zu of %zu jobs, %zu programs%s%s\n",
               target.device, *target.avoided ? " without " : "", target.avoided, target.driver,
               target.library, target.jobs, info.jobs, target.programs,
               target.tuned ? ", tuned" : "",
               strcmp(target.library, ekiln_version()) ? ", stale" : "");
    }
}

static bool has_tuned_target(const ekiln_pack *pack, const ekiln_target_info *wanted)
{
    for (size_t i = 0; i < info_of(pack).targets; i++) {
        const ekiln_target_info target = target_of(pack, i);
        if (target.tuned && strcmp(target.device, wanted->device) == 0 &&
            strcmp(target.driver, wanted->driver) == 0 &&
            strcmp(target.avoided, wanted->avoided) == 0)
            return true;
    }
    return false;
}

static void note_lost_tunings(const request *r, const ekiln_pack *pack)
{
    for (size_t input = 0; input < r->input_count; input++)
        for (size_t i = 0; i < info_of(r->inputs[input]).targets; i++) {
            const ekiln_target_info old = target_of(r->inputs[input], i);
            if (old.tuned && !has_tuned_target(pack, &old))
                note("left out the tuning of %s for %s, as not every job was built with it",
                     r->paths[input], old.device);
        }
}

static bool prebuild(request *r)
{
    if (!open_inputs(r) || !spares_inputs(r) || !can_save_pack(&r->files) ||
        (!r->merge_only && !build(r)))
        return false;
    const ekiln_pack *pack = r->built ? r->built : r->jobs;
    const ekiln_pack_info info = info_of(pack);
    if (!save_pack(&r->files, &info))
        return false;
    note_lost_tunings(r, pack);
    ekiln_context_stats stats = EKILN_CONTEXT_STATS_INIT;
    if (r->context)
        ekiln_context_get_stats(r->context, &stats);
    if (r->as_json)
        print_json(pack, &stats);
    else
        print_summary(r, pack, &stats);
    return true;
}

static int run_command(int argc, char **argv)
{
    request r = {calloc((size_t)argc, sizeof(const char *)),
                 {.symbol = "eigenkiln_pack"},
                 EKILN_CONTEXT_OPTIONS_INIT,
                 .inputs = calloc((size_t)argc, sizeof(ekiln_pack *))};
    int status = EXIT_FAILURE;
    if (r.paths && r.inputs)
        status = parse(argc, argv, &r);
    else
        note("the host is out of memory");
    if (status == PROCEED)
        status = prebuild(&r) ? EXIT_SUCCESS : EXIT_FAILURE;
    ekiln_context_destroy(r.context);
    ekiln_pack_destroy(r.built);
    ekiln_pack_destroy(r.jobs);
    for (size_t i = 0; i < r.input_count; i++)
        ekiln_pack_destroy(r.inputs[i]);
    free(r.inputs);
    free(r.paths);
    return status;
}

const command_entry PREBUILD_COMMAND = {"prebuild", run_command,
                                        "compile the kernels of a manifest's jobs into a pack"};
