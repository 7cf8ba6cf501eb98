/* The nearest correlation matrix, beside alternating projections with Dykstra's correction (Higham,
 * 2002). */
#include "bench/peers.h"
#include "tests/support/workloads.h"

#include <eigenkiln/correlation.h>

static const double RTOL = 1e-6;

typedef struct our_run {
    ekiln_correlation *plan;
    ekiln_view a, x;
} our_run;

static void run_ours(void *user)
{
    const our_run *call = user;
    ekiln_correlation_parameters parameters = EKILN_CORRELATION_PARAMETERS_INIT;
    parameters.rtol = RTOL;
    REQUIRE(!ekiln_correlation_run(call->plan, NULL, &parameters, &call->a, &call->x, NULL));
}

/* The error is the excess that the duality gap allows. The first result must be a correlation
 * matrix, at the distance that a report on it alone gives. */
static measurement time_ours(const bench *b, const double *a, size_t n, size_t batch, bool f64,
                             ekiln_correlation_report *report)
{
    ekiln_correlation_options options = EKILN_CORRELATION_OPTIONS_INIT;
    options.order = n;
    options.batch = batch;
    options.dtype = f64 ? EKILN_F64 : EKILN_F32;
    our_run call = {NULL, EKILN_VIEW_INIT(device_copy(b, a, batch * n * n, f64)),
                    EKILN_VIEW_INIT(device_copy(b, a, batch * n * n, f64))};
    REQUIRE(!ekiln_correlation_create(b->context, &options, &call.plan));
    const double ms = median_ms(NULL, run_ours, &call);
    *report = (ekiln_correlation_report)EKILN_CORRELATION_REPORT_INIT;
    REQUIRE(!ekiln_correlation_get_report(call.plan, report));

    double *x = host_copy(b, call.x.buffer, n * n, f64), *projected = NULL;
    peer_power(b)(single_ms, x, n, true, 1, &projected);
    const double rounding = (f64 ? 1e-12 : b->device.has_f64 ? 1e-7 : 1e-5) * distance(x, NULL, n);
    REQUIRE(distance(x, projected, n) <= rounding);
    REQUIRE(batch > 1 || fabs(distance(x, a, n) - report->distance) <= rounding);
    for (size_t i = 0; i < n; i++)
        REQUIRE(x[i * (n + 1)] == 1);
    free(x);
    free(projected);
    ekiln_correlation_destroy(call.plan);
    clReleaseMemObject(call.a.buffer);
    clReleaseMemObject(call.x.buffer);
    return (measurement){ms, report->excess / report->distance};
}

/* From A to P scaled to a unit diagonal. */
static double scaled_distance(const double *a, const double *p, size_t n)
{
    double *scales = new_doubles(n), squares = 0;
    for (size_t i = 0; i < n; i++)
        scales[i] = 1 / sqrt(p[i * (n + 1)]);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            const double difference = p[i * n + j] * scales[i] * scales[j] - a[i * n + j];
            squares += difference * difference;
        }
    free(scales);
    return sqrt(squares);
}

/* Only the projections are timed, and they stop as soon as they are within the tolerance of our
 * distance. Both favour the peer. */
static double time_dykstra(const bench *b, const double *a, size_t n, double ours,
                           unsigned *projections)
{
    double *corrected = widened_copy(a, n * n, true), ms = 0;
    *projections = 0;
    for (bool is_near = false; !is_near; ++*projections) {
        REQUIRE(*projections < 1000);
        double *p = NULL;
        ms += peer_power(b)(single_ms, corrected, n, true, 1, &p);
        is_near = scaled_distance(a, p, n) <= (1 + RTOL) * ours;
        for (size_t at = 0; at < n * n; at += n + 1)
            corrected[at] += 1 - p[at];
        free(p);
    }
    free(corrected);
    return ms;
}

static void print_ours(const char *name, size_t n, size_t batch, bool f64, measurement ours,
                       const ekiln_correlation_report *report)
{
    printf("| %s, %zu × %zu | %s |", name, batch, n, f64 ? "f64" : "f32");
    print_measurement(ours);
    printf(" %u | %.1f |", report->projections,
           (double)report->workspace_bytes / (double)(batch * n * n * (f64 ? 8 : 4)));
}

static void print_pairwise(const bench *b, size_t n)
{
    double *a = WORKLOADS[0].make(n), peer = NAN;
    unsigned projections = 0;
    for (int f64 = b->device.has_f64; f64 >= 0; f64--) {
        ekiln_correlation_report report;
        const measurement ours = time_ours(b, a, n, 1, f64, &report);
        if (projections == 0)
            peer = time_dykstra(b, a, n, report.distance, &projections);
        print_ours(WORKLOADS[0].name, n, 1, f64, ours, &report);
        print_measurement((measurement){peer, NAN});
        printf(" %u |", projections);
        print_ratio(peer / ours.ms);
    }
    free(a);
}

static void print_batch(const bench *b, size_t n, size_t batch)
{
    double *a = new_doubles(batch * n * n);
    uint64_t seed = 1;
    for (size_t at = 0; at < batch * n * n; at++)
        a[at] = at / n % n == at % n ? 1 : 2 * uniform(&seed) - 1;
    for (size_t item = 0; item < batch; item++)
        mirror_lower(a + item * n * n, n);
    ekiln_correlation_report report;
    const measurement ours = time_ours(b, a, n, batch, b->device.has_f64, &report);
    print_ours("Uniform", n, batch, b->device.has_f64, ours, &report);
    puts(" | | |");
    free(a);
}

void correlation_table(const bench *b)
{
    printf(
        "\n| Matrix, batch × order | Type | Eigenkiln | Projections | Workspace, in inputs "
        "| Dykstra on %s, f64 | Its projections | Speed-up |\n|---|---|---|---|---|---|---|---|\n",
        b->cuda ? "cuSOLVER" : "LAPACK");
    print_pairwise(b, b->device.is_gpu ? 1024 : 512);
    if (b->device.is_gpu)
        print_pairwise(b, 4096);
    print_batch(b, 16, b->device.is_gpu ? 16384 : 1024);
    print_batch(b, 128, b->device.is_gpu ? 256 : 8);
}
