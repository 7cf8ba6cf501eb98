/* Whole projections, from a device buffer to a device buffer. */
#include "bench/bench.h"
#include "bench/peers.h"
#include "src/cli/files.h"

#include <math.h>
#include <string.h>

/* LAPACK is timed up to here. */
static const size_t LARGEST_FOR_LAPACK = 4096;

typedef struct problem {
    size_t n;
    double *a, *truth;
} problem;

typedef struct our_run {
    ekiln_psd *plan;
    ekiln_view a, result;
    ekiln_psd_tolerance tolerance;
    ekiln_psd_report report;
} our_run;

/* Takes over `a`. */
static problem solved(const bench *b, double *a, size_t n)
{
    problem p = {n, a};
    round_to_f32(a, n);
    if (b->cuda)
        b->cuda->projection(a, n, true, &p.truth);
    else
        p.truth = reference_projection(a, n, 0);
    return p;
}

static void free_problem(const problem *p)
{
    free(p->a);
    free(p->truth);
}

/* Frees the result. */
static double error_of(const problem *p, double *result)
{
    const double error = distance(result, p->truth, p->n) / distance(p->truth, NULL, p->n);
    free(result);
    return error;
}

static void run_ours(void *user)
{
    our_run *call = user;
    REQUIRE(
        !ekiln_psd_run(call->plan, NULL, &call->a, &call->result, &call->tolerance, &call->report));
}

static measurement measure_ours(const bench *b, const problem *p, bool f64, double rtol,
                                bool deflation, ekiln_psd_report *report)
{
    const size_t count = p->n * p->n;
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = p->n;
    options.dtype = f64 ? EKILN_F64 : EKILN_F32;
    options.deflation = deflation;
    our_run call = {NULL, EKILN_VIEW_INIT(device_copy(b, p->a, count, f64)),
                    EKILN_VIEW_INIT(device_copy(b, p->a, count, f64)), EKILN_PSD_TOLERANCE_INIT,
                    EKILN_PSD_REPORT_INIT};
    call.tolerance.rtol = rtol;
    call.tolerance.atol = 0;
    REQUIRE(!ekiln_psd_create(b->context, &options, &call.plan));
    const double ms = median_ms(NULL, run_ours, &call);
    const double error = error_of(p, host_copy(b, call.result.buffer, count, f64));
    REQUIRE(error <= rtol);
    *report = call.report;
    ekiln_psd_destroy(call.plan);
    clReleaseMemObject(call.a.buffer);
    clReleaseMemObject(call.result.buffer);
    return (measurement){ms, error};
}

static measurement measure_peer(const problem *p, bool f64,
                                double (*peer)(const double *, size_t, bool, double **))
{
    double *result = NULL;
    const double ms = peer(p->a, p->n, f64, &result);
    return (measurement){ms, error_of(p, result)};
}

static void print_method(const ekiln_psd_report *r)
{
    const double others =
        r->scan_ms + r->sketch_ms + r->deflate_ms + r->design_ms + r->check_ms + r->write_ms;
    printf(" %s | %u | %.0f%% | %.0f |\n", ekiln_precision_name(r->precision), r->products,
           100 * others / (others + r->filter_ms), (double)r->workspace_bytes / (1 << 20));
}

static void print_row(const bench *b, const problem *p, const char *name, bool f64, double rtol)
{
    ekiln_psd_report report;
    const measurement absent = {NAN, NAN};
    const measurement ours = measure_ours(b, p, f64, rtol, true, &report);
    const measurement cusolver = b->cuda ? measure_peer(p, f64, b->cuda->projection) : absent;
    const measurement lapack =
        p->n <= LARGEST_FOR_LAPACK || !b->cuda ? measure_peer(p, f64, lapack_projection) : absent;
    printf("| %s, %zu | f%d, %.0e |", name, p->n, f64 ? 64 : 32, rtol);
    print_measurement(ours);
    print_measurement(cusolver);
    print_measurement(lapack);
    printf(" %.*f |", fmin(cusolver.ms, lapack.ms) < ours.ms ? 2 : 1,
           fmin(cusolver.ms, lapack.ms) / ours.ms);
    print_method(&report);
}

void projection_table(const bench *b)
{
    static const size_t orders[] = {1024, 4096, 8192, 10000};
    const size_t tightest_at = b->device.is_gpu ? 8192 : 1024;
    puts("\n| Matrix, order | Type, rtol | Eigenkiln | cuSOLVER | LAPACK | Speed-up | Precision | "
         "Products | Other steps | Workspace, MiB |");
    puts("|---|---|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < (b->device.is_gpu ? sizeof orders / sizeof *orders : 1); i++) {
        const problem p = solved(b, gaussian_matrix(orders[i], orders[i]), orders[i]);
        print_row(b, &p, "Gaussian", false, 1e-3);
        if (p.n == tightest_at)
            print_row(b, &p, "Gaussian", false, 1e-5);
        if (p.n == tightest_at && b->device.has_f64)
            print_row(b, &p, "Gaussian", true, 1e-12);
        free_problem(&p);
    }
    for (char **path = b->files; *path; path++) {
        array a;
        REQUIRE(load_array(*path, NULL, &a) && array_convert(&a, EKILN_F64, *path) && a.rank == 2 &&
                a.shape[0] == a.shape[1]);
        const problem p = solved(b, a.data, a.shape[0]);
        print_row(b, &p, strrchr(*path, '/') ? strrchr(*path, '/') + 1 : *path, false, 1e-3);
        free_problem(&p);
    }
}

void deflation_table(const bench *b)
{
    const size_t n = b->device.is_gpu ? 8192 : 1024;
    double *a = gaussian_matrix(n, n);
    plant_outliers(a, n, 10, 100, 1);
    const problem p = solved(b, a, n);
    printf("\n| Order %zu, f32, 1e-6 | Eigenkiln | Deflated | Precision | Products | Other steps | "
           "Workspace, MiB |\n",
           p.n);
    puts("|---|---|---|---|---|---|---|");
    for (int deflation = 1; deflation >= 0; deflation--) {
        ekiln_psd_report report;
        const measurement ours = measure_ours(b, &p, false, 1e-6, deflation, &report);
        printf("| %s deflation |", deflation ? "With" : "Without");
        print_measurement(ours);
        printf(" %u |", report.deflated);
        print_method(&report);
    }
    free_problem(&p);
}
