#include "decomposition.h"

#include "files.h"
#include "message.h"
#include "temporary_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int parse_decomposition(int argc, char **argv, const command_line *line, decomposition *d)
{
    const int parsed = parse_command_line(argc, argv, line);
    if (parsed != PROCEED)
        return parsed;
    if (!(d->paths[VALUES] = d->common.output)) {
        note("-o must name the file for the values");
        return wrong_usage(line);
    }
    for (size_t i = LEFT; i < ARRAYS; i++)
        for (size_t j = VALUES; j < i; j++)
            if (are_one_file(d->paths[i], d->paths[j])) {
                note("two outputs are both named %s, or are one file", d->paths[i]);
                return wrong_usage(line);
            }
    d->max_sweeps = d->max_sweeps < UINT32_MAX ? d->max_sweeps : UINT32_MAX;
    return PROCEED;
}

/* An array's rank and shape, from the input's. */
static array shape_of(const decomposition *d, const array *input, size_t which)
{
    array a = *input;
    size_t *last = &a.shape[a.rank - 2];
    const size_t count = last[0] < last[1] ? last[0] : last[1];
    a.data = NULL;
    if (which == VALUES) {
        a.rank--;
        last[0] = count;
    } else if (which != INPUT) {
        last[which == LEFT] = !d->paths[which] ? 0 : d->full ? last[which != LEFT] : count;
    }
    return a;
}

static bool admits(const array *header, const void *user)
{
    const decomposition *d = user;
    if (!check_matrices(header, d->symmetric, d->paths[INPUT]) ||
        !command_has_type(&d->common, header, d->paths[INPUT], ""))
        return false;
    const double each = command_wants_f64(&d->common, header) ? 8 : 4;
    double largest = 0;
    double total = 0;
    for (size_t i = 0; i < ARRAYS; i++) {
        const array a = shape_of(d, header, i);
        double bytes = each;
        for (size_t axis = 0; axis < a.rank; axis++)
            bytes *= (double)a.shape[axis];
        largest = fmax(largest, bytes);
        total += bytes;
        if (i != INPUT && d->paths[i] && !can_save_array(d->paths[i], a.rank))
            return false;
    }
    return command_fits(&d->common, d->paths[INPUT], largest, total);
}

bool load_decomposition(decomposition *d)
{
    array *a = &d->arrays[INPUT];
    if (d->common.engine == EKILN_ENGINE_CLBLAST || d->common.engine == EKILN_ENGINE_MATRIX_UNITS)
        return FAIL("the %s engine is not available for this command",
                    ekiln_engine_name((ekiln_engine)d->common.engine));
    if (!command_open_device(&d->common) ||
        !command_load(&d->common, d->paths[INPUT], admits, d, a))
        return false;
    d->dtype = command_wants_f64(&d->common, a) ? EKILN_F64 : EKILN_F32;
    d->rows = a->shape[a->rank - 2];
    d->columns = a->shape[a->rank - 1];
    d->batch = 1;
    for (size_t axis = 0; axis + 2 < a->rank; axis++)
        d->batch *= a->shape[axis];
    return true;
}

static bool allocate(decomposition *d)
{
    if (!array_check_ranges(&d->arrays[INPUT], 2, d->dtype, d->paths[INPUT]) ||
        !array_convert(&d->arrays[INPUT], d->dtype, d->paths[INPUT]))
        return false;
    d->statuses = calloc(d->batch + 1, sizeof *d->statuses);
    if (!d->statuses)
        return FAIL("the host is out of memory");
    for (size_t i = 0; i < ARRAYS; i++) {
        array *a = &d->arrays[i];
        if (i != INPUT) {
            *a = shape_of(d, &d->arrays[INPUT], i);
            if (!array_count(a) || !array_allocate(a, NULL, d->paths[INPUT]))
                return false;
        }
        /* The factors of a matrix that is refused stay so. */
        for (size_t k = 0; k < a->count && i != INPUT; k++)
            array_set(a, k, NAN);
        d->views[i] = (ekiln_view)EKILN_VIEW_INIT(command_buffer(&d->common, a, d->dtype));
        if (!d->views[i].buffer)
            return false;
    }
    return true;
}

static bool save(decomposition *d)
{
    for (size_t i = VALUES; i < ARRAYS; i++)
        if (!command_download(&d->common, d->views[i].buffer, &d->arrays[i], d->dtype))
            return false;
    return save_arrays(d->paths + VALUES, d->arrays + VALUES, ARRAYS - VALUES);
}

static void print_summary(const decomposition *d, const char *method, uint64_t workspace_bytes)
{
    const command *cmd = &d->common;
    if (cmd->as_json) {
        json out = {0};
        json_open(&out, NULL, '{');
        command_print_json(cmd, &out, workspace_bytes);
        json_text(&out, "method", method);
        command_print_failed(&out, d->statuses, d->batch);
        json_close(&out, '}');
        return;
    }
    printf("wrote    ");
    for (size_t i = VALUES; i < ARRAYS; i++)
        if (d->paths[i])
            printf(" %s,", d->paths[i]);
    printf(" %zu x %zu, %s\n", d->rows, d->columns, ekiln_dtype_name(d->dtype));
    if (d->batch != 1)
        printf("batch     %zu matrices, %zu failed\n", d->batch,
               count_failed(d->statuses, d->batch));
    const array *values = &d->arrays[VALUES];
    double low = NAN;
    double high = NAN;
    for (size_t i = 0; i < values->count; i++) {
        low = fmin(low, array_get(values, i));
        high = fmax(high, array_get(values, i));
    }
    if (values->count)
        printf("values    %.6g to %.6g\n", low, high);
    printf("method    %s\ntime      %.2f ms on %s\n", method, cmd->time_ms, cmd->device.name);
}

typedef struct lenient_run {
    ekiln_status (*run)(const ekiln_launch *launch, void *user);
    void *user;
} lenient_run;

/* A batch is worth writing if any of it is finite. */
static ekiln_status run_leniently(const ekiln_launch *launch, void *user)
{
    const lenient_run *inner = user;
    const ekiln_status status = inner->run(launch, inner->user);
    for (size_t i = 0; status == EKILN_NOT_FINITE && i < launch->batch; i++)
        if (launch->statuses[i] != EKILN_NOT_FINITE)
            return EKILN_MISSED;
    return status;
}

int run_decomposition(decomposition *d, ekiln_status (*run)(const ekiln_launch *launch, void *user),
                      void *user, const char *method, uint64_t workspace_bytes)
{
    if (!allocate(d))
        return EXIT_FAILURE;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.batch = d->batch;
    launch.statuses = d->statuses;
    const ekiln_status status =
        command_time(&d->common, run_leniently, &launch, &(lenient_run){run, user});
    if ((!succeeded(status) && status != EKILN_MISSED) || !save(d))
        return EXIT_FAILURE;
    print_summary(d, method, workspace_bytes);
    return status == EKILN_OK ? EXIT_SUCCESS : EXIT_MISSED;
}

void close_decomposition(decomposition *d)
{
    for (size_t i = 0; i < ARRAYS; i++) {
        if (d->views[i].buffer)
            clReleaseMemObject(d->views[i].buffer);
        free(d->arrays[i].data);
    }
    free(d->statuses);
    command_close_device(&d->common);
}
