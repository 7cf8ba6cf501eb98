/* Whole projections, from a device buffer to a device buffer. */
#include "bench/peers.h"
#include "bench/problem.h"

#include <math.h>
#include <string.h>

/* LAPACK is timed up to here. */
static const size_t LARGEST_FOR_LAPACK = 4096;

/* Rounds `a` to floats, and takes it over. */
static psd_problem solved_in_f32(const bench *b, double *a, size_t n)
{
    round_to_f32(a, n);
    return solved(b, a, n);
}

static void print_method(const ekiln_psd_report *r)
{
    const double others =
        r->scan_ms + r->sketch_ms + r->deflate_ms + r->design_ms + r->check_ms + r->write_ms;
    printf(" %s | %u | %.0f%% | %.0f |\n", ekiln_precision_name(r->precision), r->products,
           100 * others / (others + r->filter_ms), (double)r->workspace_bytes / (1 << 20));
}

static void print_row(const bench *b, const psd_problem *p, const char *name, bool f64, double rtol)
{
    ekiln_psd_report report;
    const measurement absent = {NAN, NAN};
    const measurement ours =
        measure_ours(b, p, f64, rtol, (ekiln_psd_options)EKILN_PSD_OPTIONS_INIT, &report);
    const measurement cusolver = b->cuda ? measure_peer(p, f64, b->cuda->power) : absent;
    const measurement lapack =
        p->n <= LARGEST_FOR_LAPACK || !b->cuda ? measure_peer(p, f64, lapack_power) : absent;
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
        const psd_problem p = solved_in_f32(b, gaussian_matrix(orders[i], orders[i]), orders[i]);
        print_row(b, &p, "Gaussian", false, 1e-3);
        if (p.n == tightest_at)
            print_row(b, &p, "Gaussian", false, 1e-5);
        if (p.n == tightest_at && b->device.has_f64)
            print_row(b, &p, "Gaussian", true, 1e-12);
        free_problem(&p);
    }
    for (char **path = b->files; *path; path++) {
        size_t order = 0;
        double *a = load_matrix(*path, &order);
        const psd_problem p = solved_in_f32(b, a, order);
        print_row(b, &p, strrchr(*path, '/') ? strrchr(*path, '/') + 1 : *path, false, 1e-3);
        free_problem(&p);
    }
}

void deflation_table(const bench *b)
{
    const size_t n = b->device.is_gpu ? 8192 : 1024;
    double *a = gaussian_matrix(n, n);
    plant_outliers(a, n, 10, 100, 1);
    const psd_problem p = solved_in_f32(b, a, n);
    printf("\n| Order %zu, f32, 1e-6 | Eigenkiln | Deflated | Precision | Products | Other steps | "
           "Workspace, MiB |\n",
           p.n);
    puts("|---|---|---|---|---|---|---|");
    for (int deflation = 1; deflation >= 0; deflation--) {
        ekiln_psd_report report;
        ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
        options.deflation = deflation;
        const measurement ours = measure_ours(b, &p, false, 1e-6, options, &report);
        printf("| %s deflation |", deflation ? "With" : "Without");
        print_measurement(ours);
        printf(" %u |", report.deflated);
        print_method(&report);
    }
    free_problem(&p);
}
