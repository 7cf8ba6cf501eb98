/* The projections inside a solver: ADMM on the dual of a max-cut relaxation, in f64, on one warm
 * plan. Only the projections are timed. */
#include "bench/peers.h"
#include "bench/problem.h"
#include "examples/admm/sdpa.h"
#include "src/base/platform.h"

enum {
    ITERATIONS = 400,
    PENALTY_EVERY = 20
};

static const double RTOL = 1e-6;

/* An item has a column. It finishes the last iteration, and forms the next input. */
static const char *source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void advance(global double *a, global double *slack, global double *x,\n"
    "                    global double *cost, global double2 *squares, double step,\n"
    "                    double penalty) {\n"
    "    const size_t n = get_global_size(0), column = get_global_id(0);\n"
    "    double2 sums = 0;\n"
    "    for (size_t i = column; i < n * n; i += n) {\n"
    "        const double s = slack[i], next = x[i] + step * ((s - a[i]) / penalty - x[i]);\n"
    "        x[i] = next;\n"
    "        a[i] = i == column * (n + 1) ? s - penalty / sqrt((double)n)\n"
    "                                     : cost[i] - penalty * next;\n"
    "        sums += (double2)(s * s, next * next);\n"
    "    }\n"
    "    squares[column] = sums;\n"
    "}\n";

enum {
    A,
    SLACK,
    X,
    COST,
    SQUARES,
    BUFFERS
};

typedef struct solver {
    const bench *b;
    size_t n;
    cl_kernel advance;
    cl_mem buffers[BUFFERS];
    double penalty;
} solver;

static double *read_cost(const char *path, size_t *order)
{
    const sdp p = read_sdpa(path);
    const size_t n = *order = p.orders[0];
    double *cost = new_doubles(n * n);
    const double *packed = p.f0;
    for (size_t column = 0; column < n; column++)
        for (size_t row = column; row < n; row++)
            cost[row * n + column] = *packed++ / (row == column ? 1 : sqrt(2));
    mirror_lower(cost, n);
    scale_matrix(cost, n, -1 / distance(cost, NULL, n));
    free_sdp(&p);
    return cost;
}

static solver start(const bench *b, const char *path)
{
    solver s = {b, .penalty = 1};
    double *cost = read_cost(path, &s.n), *nothing = new_doubles(s.n * s.n);
    cl_program program =
        clCreateProgramWithSource(ekiln_context_opencl(b->context), 1, &source, NULL, NULL);
    REQUIRE(!clBuildProgram(program, 1, &b->device.id, "", NULL, NULL));
    s.advance = clCreateKernel(program, "advance", NULL);
    clReleaseProgram(program);
    for (cl_uint i = 0; i < BUFFERS; i++) {
        s.buffers[i] =
            device_copy(b, i == COST ? cost : nothing, s.n * (i == SQUARES ? 2 : s.n), true);
        REQUIRE(!clSetKernelArg(s.advance, i, sizeof(cl_mem), &s.buffers[i]));
    }
    free(cost);
    free(nothing);
    return s;
}

static void advance(const solver *s, double step)
{
    REQUIRE(!clSetKernelArg(s->advance, BUFFERS, sizeof step, &step) &&
            !clSetKernelArg(s->advance, BUFFERS + 1, sizeof s->penalty, &s->penalty) &&
            !clEnqueueNDRangeKernel(s->b->queue, s->advance, 1, NULL, &s->n, NULL, 0, NULL, NULL) &&
            !clFinish(s->b->queue));
}

/* The two parts of the input should be of about the same size. */
static void balance(solver *s)
{
    double *squares = host_copy(s->b, s->buffers[SQUARES], 2 * s->n, true), sums[2] = {0};
    for (size_t i = 0; i < 2 * s->n; i++)
        sums[i % 2] += squares[i];
    free(squares);
    s->penalty = fmax(s->penalty / 2, fmin(2 * s->penalty, 0.7 * sqrt(sums[0] / sums[1])));
    advance(s, 0);
}

/* Beside the smaller of the two parts. Returns the peer's time too. */
static measurement last_error(const solver *s)
{
    const size_t n = s->n;
    double *a = host_copy(s->b, s->buffers[A], n * n, true), *truth = NULL;
    double *result = host_copy(s->b, s->buffers[SLACK], n * n, true);
    const double ms = peer_power(s->b)(median_ms, a, n, true, 1, &truth);
    const double error =
        distance(result, truth, n) / fmin(distance(truth, NULL, n), distance(truth, a, n));
    REQUIRE(error <= RTOL);
    free(a);
    free(truth);
    free(result);
    return (measurement){ms, error};
}

static void print_row(const bench *b, const char *name, int first)
{
    const char *path = data_file("sdplib", name);
    if (!path)
        return;
    solver s = start(b, path);
    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.order = s.n;
    options.dtype = EKILN_F64;
    options.warm_start = true;
    ekiln_psd *plan = NULL;
    REQUIRE(!ekiln_psd_create(b->context, &options, &plan) &&
            !ekiln_psd_prepare(plan, EKILN_PRECISION_AUTO));
    const ekiln_psd_tolerance tolerance = {sizeof tolerance, RTOL, 0, .both_sides = true};
    const ekiln_view a = EKILN_VIEW_INIT(s.buffers[A]), slack = EKILN_VIEW_INIT(s.buffers[SLACK]);
    double totals[2] = {0}, slowest = 0;
    for (int done = 0; done < ITERATIONS; done++) {
        advance(&s, done ? 1.6 : 0);
        if (done && done % PENALTY_EVERY == 0)
            balance(&s);
        const double start_ms = ek_now_ms();
        REQUIRE(!ekiln_psd_run(plan, NULL, &a, &slack, &tolerance, NULL));
        const double ms = ek_now_ms() - start_ms;
        totals[done + 1 >= first] += ms;
        slowest = done + 1 >= first ? fmax(slowest, ms) : 0;
    }
    const measurement peer = last_error(&s);
    const double mean = totals[1] / (ITERATIONS + 1 - first);
    printf("| %s, %zu | %d to %d |", name, s.n, first, ITERATIONS);
    print_measurement((measurement){mean, peer.error});
    printf(" %.1f | %.1f | %.1f | %.1f |\n", slowest, peer.ms, peer.ms / mean,
           peer.ms * (first - 1) / totals[0]);
    ekiln_psd_destroy(plan);
    clReleaseKernel(s.advance);
    for (size_t i = 0; i < BUFFERS; i++)
        clReleaseMemObject(s.buffers[i]);
}

void iterates_table(const bench *b)
{
    printf("\n| Problem, order | Iterations | Eigenkiln's mean | Its slowest | %s | Speed-up | "
           "Before those iterations |\n|---|---|---|---|---|---|---|\n",
           b->cuda ? "cuSOLVER" : "LAPACK");
    if (b->device.is_gpu && b->device.has_f64) {
        print_row(b, "maxG32.dat-s", 300);
        print_row(b, "maxG55.dat-s", 160);
    } else if (b->device.has_f64) {
        print_row(b, "mcp500-1.dat-s", 160);
    }
}
