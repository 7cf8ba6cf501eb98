/* Hadamard transforms beside a copy of the same bytes, which is the least that one can cost. */
#include "bench/bench.h"
#include "tests/ops/hadamard/reference.h"

enum {
    PATTERN = 1000003, /* a prime, so that no two rows are alike */
    RUNS_TOGETHER = 4  /* so that the wait for the queue hides no difference */
};

typedef struct workload {
    const bench *b;
    ekiln_dtype dtype;
    size_t capacity, bytes;
    char *numbers;
    ekiln_view x, y;
    ekiln_hadamard *plan;
} workload;

static void run_copies(void *user)
{
    const workload *w = user;
    for (int i = 0; i < RUNS_TOGETHER; i++)
        REQUIRE(!clEnqueueCopyBuffer(w->b->queue, w->x.buffer, w->y.buffer, 0, 0, w->bytes, 0, NULL,
                                     NULL));
    REQUIRE(!clFinish(w->b->queue));
}

static void run_transforms(void *user)
{
    const workload *w = user;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = w->b->queue;
    for (int i = 0; i < RUNS_TOGETHER; i++)
        REQUIRE(!ekiln_hadamard_run(w->plan, &launch, &w->x, &w->y, EKILN_DEFAULT_SCALE));
    REQUIRE(!clFinish(w->b->queue));
}

static double last_row_error(const workload *w, const ekiln_hadamard_options *options)
{
    const size_t n = options->length;
    const size_t row_bytes = w->bytes / options->batch;
    double *wanted = reference_transform(options, w->numbers, (options->batch - 1) * n);
    void *got = new_doubles(n);
    REQUIRE(!clEnqueueReadBuffer(w->b->queue, w->y.buffer, CL_TRUE, w->bytes - row_bytes, row_bytes,
                                 got, 0, NULL, NULL));
    double error = 0;
    double norm = 0;
    for (size_t i = 0; i < n; i++) {
        error = hypot(error, get_number(got, w->dtype, i) * sqrt((double)n) - wanted[i]);
        norm = hypot(norm, wanted[i]);
    }
    free(got);
    free(wanted);
    static const double limits[] = {
        [EKILN_F32] = 2e-6, [EKILN_F64] = 4e-15, [EKILN_F16] = 3e-4, [EKILN_BF16] = 2e-3};
    REQUIRE(error < limits[w->dtype] * norm);
    return error / norm;
}

/* `ratio` receives our time over the copy's. */
static measurement measure(workload *w, size_t length, double *ratio)
{
    ekiln_hadamard_options options = EKILN_HADAMARD_OPTIONS_INIT;
    options.length = length;
    options.dtype = w->dtype;
    options.batch = w->capacity / ekiln_dtype_bytes(w->dtype) / length;
    w->bytes = options.batch * length * ekiln_dtype_bytes(w->dtype);
    REQUIRE(!ekiln_hadamard_create(w->b->context, &options, &w->plan));
    const double copies = median_ms(NULL, run_copies, w);
    const double ours = median_ms(NULL, run_transforms, w);
    ekiln_hadamard_destroy(w->plan);
    *ratio = ours / copies;
    return (measurement){ours / RUNS_TOGETHER, last_row_error(w, &options)};
}

static workload gaussian_rows(const bench *b, ekiln_dtype dtype)
{
    const size_t capacity = (size_t)(b->device.is_gpu ? 512 : 8) << 20;
    char *numbers = (char *)new_doubles(capacity / sizeof(double));
    uint64_t seed = 1;
    for (size_t i = 0; i < PATTERN; i++)
        set_number(numbers, dtype, i, gaussian(&seed));
    const size_t period = PATTERN * ekiln_dtype_bytes(dtype);
    for (size_t at = period; at < capacity; at += period)
        memcpy(numbers + at, numbers, capacity - at < period ? capacity - at : period);
    cl_context context = ekiln_context_opencl(b->context);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, capacity, numbers, NULL);
    cl_mem y = clCreateBuffer(context, 0, capacity, NULL, NULL);
    REQUIRE(x && y);
    return (workload){b, dtype, capacity, 0, numbers, EKILN_VIEW_INIT(x), EKILN_VIEW_INIT(y)};
}

void hadamard_table(const bench *b)
{
    static const size_t lengths[] = {128,  256,   512,   1024,  2048,  4096,  8192,  16384,  32768,
                                     5120, 12288, 14336, 11008, 13824, 18944, 29568, 1 << 20};
    static const ekiln_dtype dtypes[] = {EKILN_F32, EKILN_F16, EKILN_BF16, EKILN_F64};
    const size_t count = b->device.has_f64 ? 4 : 3;
    workload workloads[4];
    printf("\n| Length |");
    for (size_t t = 0; t < count; t++) {
        workloads[t] = gaussian_rows(b, dtypes[t]);
        printf(" %s | Over copy |", ekiln_dtype_name(dtypes[t]));
    }
    printf("\n|---|---|---|---|---|---|---|%s\n", count == 4 ? "---|---|" : "");
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        printf("| %zu |", lengths[i]);
        for (size_t t = 0; t < count; t++) {
            double ratio = 0;
            print_measurement(measure(&workloads[t], lengths[i], &ratio));
            printf(" %.2f |", ratio);
        }
        putchar('\n');
    }
    workloads[0].bytes = workloads[0].capacity;
    printf("\nA copy of %zu MiB takes %.3f ms.\n", workloads[0].bytes >> 20,
           median_ms(NULL, run_copies, &workloads[0]) / RUNS_TOGETHER);
    for (size_t t = 0; t < count; t++) {
        clReleaseMemObject(workloads[t].x.buffer);
        clReleaseMemObject(workloads[t].y.buffer);
        free(workloads[t].numbers);
    }
}
