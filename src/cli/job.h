/* What every computing command shares: the device, the common options, and timed runs. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "array.h"
#include "json.h"
#include "options.h"

#include <eigenkiln/eigenkiln.h>

enum {
    UNSET = -1,
    DTYPE_F64 = 3 /* its position among --dtype's words */
};

typedef struct job {
    const char *output;
    const char *device_name;
    const char *cache_directory;
    bool no_cache;
    const char *pack;
    bool require_cached;
    bool no_tuning;
    uint64_t avoided_features;
    const char *record;
    int dtype;
    int engine;
    uint64_t repeat;
    bool as_json;
    bool verbose;

    ekiln_context *context;
    ekiln_device_info device;
    cl_command_queue queue;
    double time_ms;
} job;

#define JOB_INIT                                                                                   \
    {                                                                                              \
        .dtype = UNSET, .device = EKILN_DEVICE_INFO_INIT                                           \
    }

/* clang-format off */
#define JOB_KERNEL_ROWS(j) \
    {"no-cache", NULL, "Compile afresh, and keep nothing.", .flag = &(j)->no_cache}, \
    {"pack", "FILE", "Take kernels from this pack.", .text = &(j)->pack}, \
    {"require-cached", NULL, "Fail rather than compile.", .flag = &(j)->require_cached}, \
    NO_TUNING_ROW(&(j)->no_tuning), \
    AVOID_ROW(&(j)->avoided_features), \
    {"verbose", NULL, "Log the library's decisions.", .flag = &(j)->verbose}

#define JOB_OPTION_ROWS(j) \
    {"output", "FILE", "Where the result goes, as .npy, .mtx or .mtx.gz. Also -o.", .text = &(j)->output}, \
    DEVICE_ROW(&(j)->device_name), \
    {"dtype", "f16|bf16|f32|f64", "Default: the file's type; for text, the device's widest.", .choice = &(j)->dtype}, \
    {"engine", "auto|clblast|tiled|matrix-units", "What multiplies.", .choice = &(j)->engine}, \
    CACHE_DIR_ROW(&(j)->cache_directory), \
    JOB_KERNEL_ROWS(j), \
    {"record", "MANIFEST", "Append this job, for `eigenkiln prebuild`.", .text = &(j)->record}, \
    {"repeat", "N", "Time N runs after a warm-up.", .count = &(j)->repeat, .least = 1}, \
    {"json", NULL, "Print one JSON object in place of the summary.", .flag = &(j)->as_json}
/* clang-format on */

/* Close it even after a failure. */
bool job_open_device(job *j);
void job_close_device(job *j);

/* What --dtype asks for, or else the file's type, or for text and integers the device's widest. */
ekiln_dtype job_dtype(const job *j, const array *file);
bool job_wants_f64(const job *j, const array *file);

/* For an array_gate: refuses doubles that the device cannot compute. `more` ends the advice. */
bool job_has_type(const job *j, const array *file, const char *path, const char *more);

/* load_array with a gate of the command's. */
bool job_load(const job *j, const char *path, bool (*admits)(const array *header, const void *user),
              const void *user, array *a);

/* For an array_gate: refuses a job whose largest buffer or whose total the device cannot hold. */
bool job_fits(const job *j, const char *path, double largest_bytes, double total_bytes);

/* A copy on the device of an array that array_convert gave this type. NULL after a message. */
cl_mem job_buffer(const job *j, const array *a, ekiln_dtype dtype);
bool job_download(const job *j, cl_mem buffer, array *a, ekiln_dtype dtype);

ekiln_context_stats job_stats(const job *j);

double wall_ms(void);

/* Calls `run` on the job's queue once, or as --repeat says, and sets time_ms. Its launch shows
 * progress, except in repeats. Stops at a status that wrote nothing. */
ekiln_status job_time(job *j, ekiln_status (*run)(const ekiln_launch *launch, void *user),
                      const ekiln_launch *launch, void *user);

void job_print_json(const job *j, json *out, uint64_t workspace_bytes);

/* The key "failed": the members of a batch whose status is not EKILN_OK. */
void job_print_failed(json *out, const ekiln_status *statuses, size_t batch);
size_t count_failed(const ekiln_status *statuses, size_t batch);

#endif
