/* The stored tuning beside the defaults, on shapes that tuning does not time. */
#include "bench/bench.h"
#include "src/base/numbers.h"
#include "src/runtime/buffer.h"
#include "src/runtime/lifetime.h"

#include <eigenkiln/eigh.h>
#include <eigenkiln/symm.h>
#include <math.h>

enum {
    ROUNDS = 5
};

typedef struct workload {
    enum {
        PSD,
        PSD_TILED,
        EIGH,
        SYMM
    } operation;
    ekiln_dtype dtype;
    size_t orders[2]; /* on a CPU, and on a GPU */
    size_t columns;   /* of a product; 0 for its order */
    size_t batches[2];
} workload;

static const workload JOBS[] = {
    {PSD, EKILN_F32, {200, 700}},
    {PSD, EKILN_F32, {600, 3000}},
    {PSD, EKILN_F32, {1100, 6000}},
    {PSD, EKILN_F32, {150, 150}, .batches = {8, 300}},
    {PSD, EKILN_F64, {200, 700}},
    {PSD, EKILN_F64, {900, 3000}},
    {PSD, EKILN_F64, {150, 150}, .batches = {8, 300}},
    {PSD_TILED, EKILN_F32, {200, 700}},
    {PSD_TILED, EKILN_F32, {1100, 6000}},
    {PSD_TILED, EKILN_F64, {200, 700}},
    {PSD_TILED, EKILN_F64, {900, 5000}},
    {EIGH, EKILN_F32, {900, 3000}},
    {EIGH, EKILN_F64, {500, 1300}},
    {SYMM, EKILN_F32, {130, 300}},
    {SYMM, EKILN_F32, {450, 1000}},
    {SYMM, EKILN_F32, {1300, 6000}},
    {SYMM, EKILN_F32, {1500, 6000}, 64},
    {SYMM, EKILN_F32, {80, 80}, .batches = {100, 5000}},
    {SYMM, EKILN_F32, {40, 40}, .batches = {300, 10000}},
    {SYMM, EKILN_F64, {130, 300}},
    {SYMM, EKILN_F64, {450, 1000}},
    {SYMM, EKILN_F64, {1300, 6000}},
    {SYMM, EKILN_F64, {1500, 6000}, 64},
    {SYMM, EKILN_F64, {80, 80}, .batches = {100, 5000}},
    {SYMM, EKILN_F16, {130, 300}},
    {SYMM, EKILN_F16, {450, 1000}},
    {SYMM, EKILN_F16, {1300, 6000}},
    {SYMM, EKILN_F16, {1500, 6000}, 64},
    {SYMM, EKILN_BF16, {160, 160}, .batches = {30, 1000}},
};

typedef struct side {
    ekiln_psd *psd;
    ekiln_eigh *eigh;
    ekiln_symm *symm;
    ekiln_view a, result, values;
    ekiln_psd_tolerance tolerance;
} side;

static void run(void *user)
{
    const side *s = user;
    REQUIRE(!(s->psd    ? ekiln_psd_run(s->psd, NULL, &s->a, &s->result, &s->tolerance, NULL)
              : s->eigh ? ekiln_eigh_run(s->eigh, NULL, &s->a, &s->values, &s->result, NULL)
                        : ekiln_symm_run(s->symm, NULL, 1, &s->a, &s->a, 0, &s->result, NULL)));
}

static void plan(ekiln_context *context, const workload *j, size_t n, size_t batch, side *s)
{
    ekiln_psd_options psd = EKILN_PSD_OPTIONS_INIT;
    ekiln_eigh_options eigh = EKILN_EIGH_OPTIONS_INIT;
    ekiln_symm_options symm = EKILN_SYMM_OPTIONS_INIT;
    psd.order = eigh.order = symm.rows = n;
    psd.batch = eigh.batch = symm.batch = batch;
    psd.dtype = eigh.dtype = symm.dtype = j->dtype;
    psd.engine = j->operation == PSD_TILED ? EKILN_ENGINE_TILED : EKILN_ENGINE_AUTO;
    symm.columns = j->columns ? j->columns : n;
    s->tolerance = (ekiln_psd_tolerance)EKILN_PSD_TOLERANCE_INIT;
    s->tolerance.rtol = j->dtype == EKILN_F64 ? 1e-9 : 1e-5;
    REQUIRE(!(j->operation == SYMM   ? ekiln_symm_create(context, &symm, &s->symm)
              : j->operation == EIGH ? ekiln_eigh_create(context, &eigh, &s->eigh)
                                     : ekiln_psd_create(context, &psd, &s->psd)));
}

/* The two take turns. Each time is the best of the rounds, in which it is the mean of 10 ms or
 * more.
 */
static void time_both(side sides[2], double ms[2])
{
    for (int turn = 0; turn < 2 * (1 + ROUNDS); turn++) {
        const double start = ek_now_ms();
        int runs = 0;
        for (; runs == 0 || ek_now_ms() - start < 10; runs++)
            run(&sides[turn % 2]);
        const double mean = (ek_now_ms() - start) / runs;
        ms[turn % 2] = turn < 2 ? INFINITY : fmin(ms[turn % 2], mean);
    }
}

static double difference(ek_stream *stream, const ek_buffer results[2], ekiln_dtype dtype,
                         size_t count)
{
    double *numbers = new_doubles(2 * count);
    for (size_t i = 0; i < 2; i++)
        ek_read_reals(stream, results[i].memory, (kg_type)dtype, count, numbers + i * count);
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow(numbers[i] - numbers[count + i], 2);
        norm += pow(numbers[i], 2);
    }
    free(numbers);
    REQUIRE(!stream->status && sqrt(error / norm) < 1e-4 + kg_epsilon((kg_type)dtype));
    return sqrt(error / norm);
}

static void compare(ekiln_context *const contexts[2], const workload *j, bool gpu)
{
    static const char *const names[] = {"psd", "psd, tiled", "eigh", "symm"};
    const size_t n = j->orders[gpu], batch = j->batches[gpu] ? j->batches[gpu] : 1;
    const size_t columns = j->columns ? j->columns : n, count = batch * n * n;
    const size_t element = ekiln_dtype_bytes(j->dtype);
    ek_stream stream;
    ek_buffer a = {0}, results[2] = {0}, values[2] = {0};
    REQUIRE(!ek_stream_create(&stream, *contexts, UINT64_MAX));
    double *numbers = new_doubles(count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ek_noise(i);
    ek_write_reals(&stream, ek_reserve(&stream, &a, count * element), (kg_type)j->dtype, count,
                   numbers);
    free(numbers);
    side sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] =
            (side){.a = EKILN_VIEW_INIT(a.memory),
                   .result = EKILN_VIEW_INIT(ek_reserve(&stream, &results[i], count * element)),
                   .values = EKILN_VIEW_INIT(ek_reserve(&stream, &values[i], n * element))};
        plan(contexts[i], j, n, batch, &sides[i]);
    }
    REQUIRE(!ek_stream_wait(&stream));
    double ms[2];
    time_both(sides, ms);
    printf("| %s | %s | %zu × %zu × %zu |", names[j->operation], ekiln_dtype_name(j->dtype), batch,
           n, columns);
    print_measurement((measurement){ms[0], NAN});
    print_measurement((measurement){
        ms[1], j->operation == EIGH ? difference(&stream, values, j->dtype, n)
                                    : difference(&stream, results, j->dtype, batch * n * columns)});
    printf(" %.2f |\n", ms[0] / ms[1]);
    for (side *s = sides; s < sides + 2; s++) {
        ekiln_psd_destroy(s->psd);
        ekiln_eigh_destroy(s->eigh);
        ekiln_symm_destroy(s->symm);
    }
    ek_stream_destroy(&stream);
}

void tuning_table(const bench *b)
{
    if (!b->context->stats.tuned) {
        puts("\nThis device is not tuned, so there is nothing to compare: run `eigenkiln tune`.");
        return;
    }
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.opencl_context = ekiln_context_opencl(b->context);
    options.no_tuning = true;
    ekiln_context *contexts[] = {NULL, b->context};
    REQUIRE(!ekiln_context_create(&options, contexts));
    puts("\n| Job | Type | Batch × rows × columns | Default | Tuned | Speedup "
         "|\n|---|---|---|---|---|---|");
    for (const workload *j = JOBS; j < JOBS + sizeof JOBS / sizeof *JOBS; j++)
        if (j->dtype != EKILN_F64 || b->device.has_f64)
            compare(contexts, j, b->device.is_gpu);
    ekiln_context_destroy(*contexts);
}
