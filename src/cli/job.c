#include "job.h"

#include "files.h"
#include "halves.h"
#include "message.h"

#include <eigenkiln/pack.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

bool job_open_device(job *j)
{
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.device = j->device_name;
    options.cache_directory = j->cache_directory;
    options.no_cache = j->no_cache;
    options.log = show_log;
    options.log_user = &j->verbose;
    options.require_cached = j->require_cached;
    options.no_tuning = j->no_tuning;
    options.avoided_features = j->avoided_features;
    options.record = j->record;
    ekiln_pack *pack = NULL;
    options.packs = &pack;
    options.pack_count = j->pack != NULL;
    const bool opened = (!j->pack || succeeded(ekiln_pack_open(j->pack, &pack))) &&
                        succeeded(ekiln_context_create(&options, &j->context));
    ekiln_pack_destroy(pack);
    if (!opened || !succeeded(ekiln_context_describe(j->context, &j->device)))
        return false;
    j->queue = clCreateCommandQueue(ekiln_context_opencl(j->context), j->device.id, 0, NULL);
    if (!j->queue)
        return FAIL("could not create a queue on %s", j->device.name);
    if (!j->device.is_gpu && !j->device_name && !getenv("EIGENKILN_DEVICE"))
        note("no GPU was found, so this runs on the CPU. To use a GPU, install its OpenCL driver");
    return j->dtype != DTYPE_F64 || j->device.has_f64 ||
           FAIL("%s has no f64: ask for --dtype f32", j->device.name);
}

void job_close_device(job *j)
{
    if (j->queue)
        clReleaseCommandQueue(j->queue);
    ekiln_context_destroy(j->context);
}

ekiln_dtype job_dtype(const job *j, const array *file)
{
    static const ekiln_dtype words[] = {EKILN_F16, EKILN_BF16, EKILN_F32, EKILN_F64};
    return j->dtype != UNSET                                    ? words[j->dtype]
           : file->f64 && (j->device.has_f64 || !file->untyped) ? EKILN_F64
           : file->f16                                          ? EKILN_F16
                                                                : EKILN_F32;
}

bool job_wants_f64(const job *j, const array *file)
{
    return job_dtype(j, file) == EKILN_F64;
}

bool job_has_type(const job *j, const array *file, const char *path, const char *more)
{
    return !job_wants_f64(j, file) || j->device.has_f64 ||
           FAIL("%s holds doubles, and %s has no f64. To compute in f32, add --dtype f32%s", path,
                j->device.name, more);
}

bool job_load(const job *j, const char *path, bool (*admits)(const array *header, const void *user),
              const void *user, array *a)
{
    return load_array(path, &(array_gate){admits, user, job_dtype(j, &(array){0}) == EKILN_BF16},
                      a);
}

bool job_fits(const job *j, const char *path, double largest_bytes, double total_bytes)
{
    const double gibibyte = 1 << 30;
    const double most = (double)j->device.largest_buffer_bytes;
    const double memory = (double)j->device.memory_bytes;
    return (largest_bytes <= most && total_bytes <= memory) ||
           FAIL("%s: this does not fit the device's memory: it needs %.1f GiB or more, with %.1f "
                "GiB "
                "in one buffer, and %s has %.1f GiB, with %.1f GiB in one buffer",
                path, total_bytes / gibibyte, largest_bytes / gibibyte, j->device.name,
                memory / gibibyte, most / gibibyte);
}

static cl_mem upload(const job *j, const void *data, size_t bytes)
{
    cl_int code = CL_SUCCESS;
    /* Without the flag PoCL allocates later, where it can only abort. */
    cl_mem buffer =
        clCreateBuffer(ekiln_context_opencl(j->context),
                       j->device.is_gpu ? 0 : CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    /* Drivers put off both allocating and CL_MEM_COPY_HOST_PTR, which would land in a run's time.
     */
    if (buffer)
        code = clEnqueueWriteBuffer(j->queue, buffer, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
    if (code == CL_SUCCESS && (code = clFinish(j->queue)) == CL_SUCCESS)
        return buffer;
    note("out of memory: the device has no room for %zu bytes (OpenCL error %d)", bytes, code);
    if (buffer)
        clReleaseMemObject(buffer);
    return NULL;
}

cl_mem job_buffer(const job *j, const array *a, ekiln_dtype dtype)
{
    /* OpenCL has no empty buffers, and arrays have a spare byte. */
    if (a->count == 0 || ekiln_dtype_bytes(dtype) > 2)
        return upload(j, a->data, a->count ? array_bytes(a) : 1);
    uint16_t *halves = malloc(a->count * sizeof *halves);
    if (!halves) {
        note("the host is out of memory");
        return NULL;
    }
    for (size_t i = 0; i < a->count; i++)
        halves[i] = to_16_bits(array_get(a, i), dtype);
    cl_mem buffer = upload(j, halves, a->count * sizeof *halves);
    free(halves);
    return buffer;
}

bool job_download(const job *j, cl_mem buffer, array *a, ekiln_dtype dtype)
{
    const size_t bytes = a->count * ekiln_dtype_bytes(dtype);
    const cl_int code =
        bytes ? clEnqueueReadBuffer(j->queue, buffer, CL_TRUE, 0, bytes, a->data, 0, NULL, NULL)
              : CL_SUCCESS;
    /* Widening from the end never overwrites a half that is still to be read. */
    for (size_t i = ekiln_dtype_bytes(dtype) == 2 ? a->count : 0; i-- > 0;) {
        uint16_t bits;
        memcpy(&bits, (const char *)a->data + i * sizeof bits, sizeof bits);
        array_set(a, i, from_16_bits(bits, dtype));
    }
    return code == CL_SUCCESS ||
           FAIL("could not read the result from the device: OpenCL error %d", code);
}

ekiln_context_stats job_stats(const job *j)
{
    ekiln_context_stats stats = EKILN_CONTEXT_STATS_INIT;
    ekiln_context_get_stats(j->context, &stats);
    return stats;
}

double wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* It stands still while the library compiles. */
static double clock_ms(const job *j)
{
    return wall_ms() - job_stats(j).compile_ms;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static ekiln_status run_to_the_end(const job *j,
                                   ekiln_status (*run)(const ekiln_launch *launch, void *user),
                                   ekiln_launch launch, void *user)
{
    launch.queue = j->queue;
    const ekiln_status status = run(&launch, user);
    clFinish(j->queue);
    return status;
}

ekiln_status job_time(job *j, ekiln_status (*run)(const ekiln_launch *launch, void *user),
                      const ekiln_launch *launch, void *user)
{
    ekiln_launch first = *launch;
    first.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    double start = clock_ms(j);
    ekiln_status status = run_to_the_end(j, run, first, user);
    j->time_ms = clock_ms(j) - start;
    clear_progress();

    /* The median is of the last runs, if there are more than this. */
    enum {
        KEPT = 4096
    };
    double times[KEPT];
    uint64_t done = 0;
    for (; done < j->repeat && (status == EKILN_OK || status == EKILN_MISSED); done++) {
        start = clock_ms(j);
        status = run_to_the_end(j, run, *launch, user);
        times[done % KEPT] = clock_ms(j) - start;
    }
    const size_t count = done < KEPT ? done : KEPT;
    if (count > 0) {
        qsort(times, count, sizeof *times, ascending);
        j->time_ms = (times[(count - 1) / 2] + times[count / 2]) / 2;
    }
    return status;
}

void job_print_json(const job *j, json *out, uint64_t workspace_bytes)
{
    json_text(out, "device", j->device.name);
    json_number(out, "time_ms", j->time_ms);
    json_number(out, "programs_compiled", (double)job_stats(j).programs_compiled);
    json_number(out, "programs_loaded", (double)job_stats(j).programs_loaded);
    json_number(out, "compile_ms", job_stats(j).compile_ms);
    json_number(out, "workspace_bytes", (double)workspace_bytes);
}

void job_print_failed(json *out, const ekiln_status *statuses, size_t batch)
{
    json_open(out, "failed", '[');
    for (size_t i = 0; i < batch; i++)
        if (statuses[i] != EKILN_OK)
            json_number(out, NULL, (double)i);
    json_close(out, ']');
}

size_t count_failed(const ekiln_status *statuses, size_t batch)
{
    size_t failed = 0;
    for (size_t i = 0; i < batch; i++)
        failed += statuses[i] != EKILN_OK;
    return failed;
}
