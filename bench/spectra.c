/* The projection of real spectra, at the tolerances that users ask for. */
#include "bench/peers.h"
#include "bench/problem.h"
#include "tests/support/workloads.h"

enum {
    JOBS = 4
};

static const struct {
    bool f64;
    double rtol;
    const char *name;
} jobs[JOBS] = {{false, 1e-3, "f32, 1e-3"},
                {true, 1e-5, "f64, 1e-5"},
                {true, 1e-8, "f64, 1e-8"},
                {true, EKILN_DEFAULT_RTOL, "f64, default"}};

typedef struct summary {
    size_t count;
    double log_sums[JOBS], least[JOBS], most_over_exact[JOBS];
} summary;

/* Takes over `a`. */
static void print_rows(const bench *b, const char *name, double *a, size_t n, summary *all)
{
    const ekiln_psd_options usual = EKILN_PSD_OPTIONS_INIT;
    ekiln_psd_options forced = usual;
    forced.precision = EKILN_PRECISION_EXACT;
    const psd_problem p = solved(b, a, n);
    measurement peer = {0}, exact = {0};
    for (size_t i = 0; i < (b->device.has_f64 ? JOBS : 1); i++) {
        ekiln_psd_report r;
        if (i == 0 || jobs[i].f64 != jobs[i - 1].f64)
            peer = measure_peer(&p, jobs[i].f64, peer_power(b));
        if (i == 0)
            exact = measure_ours(b, &p, b->device.has_f64, jobs[i].rtol, forced, &r);
        const measurement ours = measure_ours(b, &p, jobs[i].f64, jobs[i].rtol, usual, &r);
        printf("| %s, %zu | %s |", name, n, jobs[i].name);
        print_measurement(ours);
        print_measurement(peer);
        const double matrix = (double)(n * n) * (jobs[i].f64 ? 8 : 4);
        printf(" %.1f | %.2f | %s | %u | %.1f |\n", peer.ms / ours.ms, ours.ms / exact.ms,
               r.method == EKILN_PSD_CHOLESKY ? "Cholesky" : ekiln_precision_name(r.precision),
               r.products, (double)r.workspace_bytes / matrix);
        all->log_sums[i] += log(peer.ms / ours.ms);
        all->least[i] = all->count ? fmin(all->least[i], peer.ms / ours.ms) : peer.ms / ours.ms;
        all->most_over_exact[i] = fmax(all->most_over_exact[i], ours.ms / exact.ms);
    }
    all->count++;
    free_problem(&p);
}

void spectra_table(const bench *b)
{
    static const char *const files[] = {"cvxqp1_m_kkt.mtx", "bcsstk13.mtx", "zenios.mtx"};
    const size_t n = b->device.is_gpu ? 4096 : 1024;
    summary all = {0};
    printf(
        "\n| Matrix, order | Type, rtol | Eigenkiln | %s | Speed-up | Time over our exact solver's "
        "| Method | Products | Workspace, in inputs |\n|---|---|---|---|---|---|---|---|---|\n",
        b->cuda ? "cuSOLVER" : "LAPACK");
    for (size_t i = 0; i < WORKLOAD_KINDS; i++)
        print_rows(b, WORKLOADS[i].name, WORKLOADS[i].make(n), n, &all);
    for (size_t i = 0; i < sizeof files / sizeof *files && b->device.is_gpu; i++) {
        const char *path = data_file("mtx", files[i]);
        size_t order = 0;
        double *a = path ? load_matrix(path, &order) : NULL;
        if (a)
            print_rows(b, files[i], a, order, &all);
    }
    puts("\n| Type, rtol | Speed-up: geometric mean | Least | Most time over our exact solver's "
         "|\n|---|---|---|---|");
    for (size_t i = 0; i < (b->device.has_f64 ? JOBS : 1); i++)
        printf("| %s | %.1f | %.1f | %.2f |\n", jobs[i].name,
               exp(all.log_sums[i] / (double)all.count), all.least[i], all.most_over_exact[i]);
}
