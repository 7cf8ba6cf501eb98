/* Times Eigenkiln beside its peers, checks every result, and prints the tables in Markdown. */
#include "bench/bench.h"
#include "bench/peers.h"
#include "src/base/platform.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RUNS = 21,
    FEWEST_RUNS = 3
};

static const double ENOUGH_MS = 300;

void require_that(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "failed: %s\n%s\n", what, ekiln_last_error());
        exit(EXIT_FAILURE);
    }
}

static double time_run(void (*before)(void *user), void (*run)(void *user), void *user)
{
    if (before)
        before(user);
    const double start = ek_now_ms();
    run(user);
    return ek_now_ms() - start;
}

double single_ms(void (*before)(void *user), void (*run)(void *user), void *user)
{
    time_run(before, run, user);
    return time_run(before, run, user);
}

double median_ms(void (*before)(void *user), void (*run)(void *user), void *user)
{
    double sorted[MOST_RUNS];
    double total = 0;
    int count = 0;
    for (bool warm = false;
         count < MOST_RUNS && (count < FEWEST_RUNS || total < ENOUGH_MS || count % 2 == 0);
         warm = true) {
        const double ms = time_run(before, run, user);
        if (!warm)
            continue;
        int at = count++;
        for (; at > 0 && sorted[at - 1] > ms; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = ms;
        total += ms;
    }
    return sorted[count / 2];
}

cl_mem device_copy(const bench *b, const double *a, size_t count, bool f64)
{
    void *typed = typed_copy(a, count, f64);
    cl_mem buffer = clCreateBuffer(ekiln_context_opencl(b->context), CL_MEM_COPY_HOST_PTR,
                                   count * (f64 ? 8 : 4), typed, NULL);
    free(typed);
    REQUIRE(buffer != NULL);
    return buffer;
}

double *host_copy(const bench *b, cl_mem buffer, size_t count, bool f64)
{
    void *typed = new_doubles(count);
    REQUIRE(!clEnqueueReadBuffer(b->queue, buffer, CL_TRUE, 0, count * (f64 ? 8 : 4), typed, 0,
                                 NULL, NULL));
    double *wide = widened_copy(typed, count, f64);
    free(typed);
    return wide;
}

void print_measurement(measurement m)
{
    if (isnan(m.ms))
        printf(" |");
    else
        printf(isnan(m.error) ? " %.*f |" : " %.*f (%.0e) |",
               m.ms < 1     ? 3
               : m.ms < 10  ? 2
               : m.ms < 100 ? 1
                            : 0,
               m.ms, m.error);
}

void print_ratio(double ratio)
{
    printf(isnan(ratio) ? " |\n" : " %.1f |\n", ratio);
}

static void print_log(void *user, ekiln_log_level level, const char *message)
{
    (void)user;
    if (level == EKILN_LOG_WARNING || getenv("EIGENKILN_TEST_VERBOSE"))
        fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(const bench *b);
    } tables[] = {{"projection", projection_table},
                  {"spectra", spectra_table},
                  {"iterates", iterates_table},
                  {"deflation", deflation_table},
                  {"products", product_table},
                  {"batched", batched_table},
                  {"middle", middle_table},
                  {"cones", cones_table},
                  {"host", host_table},
                  {"transfers", transfers_table},
                  {"dense", dense_table},
                  {"large", large_table},
                  {"partial", partial_table},
                  {"eig", eig_table},
                  {"complex", complex_table},
                  {"hadamard", hadamard_table},
                  {"symm", symm_table},
                  {"gemm", gemm_table},
                  {"polar", polar_table},
                  {"power", power_table},
                  {"correlation", correlation_table},
                  {"tuning", tuning_table}};

    setvbuf(stdout, NULL, _IOLBF, 0);
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.log = print_log;
    const bool all = argc == 1 || strcmp(argv[1], "all") == 0;
    bench b = {.device = EKILN_DEVICE_INFO_INIT, .files = argv + (argc > 1 ? 2 : 1)};
    REQUIRE(!ekiln_context_create(&options, &b.context) &&
            !ekiln_context_describe(b.context, &b.device));
    b.queue = clCreateCommandQueue(ekiln_context_opencl(b.context), b.device.id, 0, NULL);
#ifdef WITH_CUDA
    b.cuda = strstr(b.device.platform, "NVIDIA") ? &CUDA_PEERS : NULL;
#endif
    printf("%s, driver %s. Times are in ms, with relative errors in brackets.\n", b.device.name,
           b.device.driver);
    bool printed = false;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (all || strcmp(argv[1], tables[i].name) == 0) {
            tables[i].print(&b);
            printed = true;
        }
    clReleaseCommandQueue(b.queue);
    ekiln_context_destroy(b.context);
    for (size_t i = 0; i < sizeof tables / sizeof *tables && !printed; i++)
        fprintf(stderr, "%s|%s", i ? "" : "Usage: bench [all", tables[i].name);
    if (!printed)
        fputs("] [FILE...]\n", stderr);
    return printed ? EXIT_SUCCESS : 2;
}
