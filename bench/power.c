/* Matrix powers beside an eigendecomposition and a rebuild. */
#include "bench/peers.h"
#include "bench/problem.h"
#include "tests/support/workloads.h"

#include <eigenkiln/power.h>

typedef struct power_run {
    ekiln_power *plan;
    ekiln_power_parameters parameters;
    ekiln_view a, x;
} power_run;

static void run_ours(void *user)
{
    power_run *call = user;
    REQUIRE(!ekiln_power_run(call->plan, NULL, &call->parameters, &call->a, &call->x, NULL));
}

/* Frees the result. */
static double error_of(double *result, const double *truth, size_t n)
{
    const double error = distance(result, truth, n) / distance(truth, NULL, n);
    free(result);
    return error;
}

static void print_row(const bench *b, const char *name, const double *a, size_t n, double exponent,
                      double rtol)
{
    double *truth = NULL, *theirs = NULL;
    peer_power(b)(single_ms, a, n, true, exponent, &truth);
    const double peer_ms = peer_power(b)(median_ms, a, n, false, exponent, &theirs);

    ekiln_power_options options = EKILN_POWER_OPTIONS_INIT;
    ekiln_power_report report = EKILN_POWER_REPORT_INIT;
    options.order = n;
    power_run call = {NULL,
                      {sizeof call.parameters, exponent, 0, rtol},
                      EKILN_VIEW_INIT(device_copy(b, a, n * n, false)),
                      EKILN_VIEW_INIT(device_copy(b, a, n * n, false))};
    REQUIRE(!ekiln_power_create(b->context, &options, &call.plan));
    const double ms = median_ms(NULL, run_ours, &call);
    const double error = error_of(host_copy(b, call.x.buffer, n * n, false), truth, n);
    REQUIRE(error <= rtol && !ekiln_power_get_report(call.plan, &report));
    printf("| %s, %zu | %g | %.0e |", name, n, exponent, rtol);
    print_measurement((measurement){ms, error});
    print_measurement((measurement){peer_ms, error_of(theirs, truth, n)});
    printf(" %s%s | %llu |", report.iterated ? "iteration" : "eigh", report.widened ? ", f64" : "",
           (unsigned long long)report.products);
    print_ratio(peer_ms / ms);
    ekiln_power_destroy(call.plan);
    clReleaseMemObject(call.a.buffer);
    clReleaseMemObject(call.x.buffer);
    free(truth);
}

static double *conditioned(size_t n, double condition)
{
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = pow(condition, -(double)i / (double)(n - 1));
    double *a = matrix_with_spectrum(n, values, n);
    free(values);
    round_to_f32(a, n);
    return a;
}

/* The pairwise correlation matrix is indefinite, so its users damp it. */
static double *damped_correlation(size_t n)
{
    double *a = WORKLOADS[0].make(n);
    for (size_t i = 0; i < n; i++)
        a[i * (n + 1)] += 3;
    round_to_f32(a, n);
    return a;
}

void power_table(const bench *b)
{
    const size_t n = b->device.is_gpu ? 4096 : 512;
    printf("\n| Matrix, order | Exponent | rtol, in f32 | Eigenkiln | %s | Method | Products | "
           "Speed-up |\n|---|---|---|---|---|---|---|---|\n",
           b->cuda ? "cuSOLVER" : "LAPACK");
    double *a = conditioned(n, 1e3);
    print_row(b, "Condition 1e3", a, n, -0.5, 1e-3);
    print_row(b, "Condition 1e3", a, n, -0.5, 1e-5);
    print_row(b, "Condition 1e3", a, n, 0.5, 1e-3);
    print_row(b, "Condition 1e3", a, n, 0.3, 1e-3);
    free(a);
    a = conditioned(n / 4, 1e5);
    print_row(b, "Condition 1e5", a, n / 4, -0.25, 1e-3);
    free(a);
    a = damped_correlation(n);
    print_row(b, "Damped correlation", a, n, -0.5, 1e-3);
    free(a);
}
