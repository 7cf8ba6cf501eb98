/* Solves a semidefinite program by ADMM on its dual, as in Wen, Goldfarb and Yin (2010). The
 * iterates stay on the device, and the projection is asked for no more accuracy than they have. */
#include "algebra.h"

#include <eigenkiln/psd.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAX_ITERATIONS = 100000,
    CHECK_EVERY = 20
};

static const double GOAL = 3e-4;
static const double STEP = 1.6;

/* Minimise c.x with A x = b and x in the cones. Its dual has A' y + s = c, with s in the cones. */
typedef struct solver {
    sparse a, a_transposed, inverse;
    vector b, c, x, y, s, v, r;
    double mu;           /* the penalty */
    double x_unit, unit; /* that turn x and c.x into the file's */
    ekiln_psd *plan;
    ekiln_launch launch;
    ekiln_psd_tolerance tolerance;
    ekiln_psd_report report;
} solver;

static double normalise(double *values, size_t length, double sign)
{
    double norm = 0;
    for (size_t i = 0; i < length; i++)
        norm = hypot(norm, values[i]);
    norm = norm > 0 ? sign * norm : sign;
    for (size_t i = 0; i < length; i++)
        values[i] /= norm;
    return norm;
}

/* Each row of A, b and c are scaled to a norm of 1. */
static void upload_problem(solver *z, sdp *p)
{
    const size_t m = p->constraints;
    double *norms = zeros(m, sizeof *norms);
    for (const entry *e = p->entries; e < p->entries + p->entry_count; e++)
        norms[e->row] = hypot(norms[e->row], e->value);
    for (entry *e = p->entries; e < p->entries + p->entry_count; e++)
        e->value /= norms[e->row];
    for (size_t i = 0; i < m; i++)
        p->b[i] /= norms[i];
    free(norms);
    z->x_unit = normalise(p->b, m, 1);
    z->unit = z->x_unit * normalise(p->f0, p->length, -1);
    z->inverse = inverse_gram(p->entries, p->entry_count, m);
    z->a = new_sparse(p->entries, p->entry_count, m, false);
    z->a_transposed = new_sparse(p->entries, p->entry_count, p->length, true);
    z->b = new_vector(p->b, m);
    z->c = new_vector(p->f0, p->length);
    vector *others[] = {&z->y, &z->r, &z->x, &z->s, &z->v};
    for (size_t i = 0; i < 5; i++)
        *others[i] = new_vector(NULL, i < 2 ? m : p->length);
}

/* Leaves the dual residual over mu in v. False if the iterates have overflowed. */
static bool iterate(solver *z)
{
    combine(z->v, z->mu, z->x, 1, z->s, -1, z->c);
    multiply(z->r, z->a, z->v);
    combine(z->r, z->mu, z->b, -1, z->r, 0, z->r);
    multiply(z->y, z->inverse, z->r);
    multiply(z->v, z->a_transposed, z->y);
    combine(z->v, 1, z->c, -1, z->v, -z->mu, z->x);

    const ekiln_view v = EKILN_VIEW_INIT(z->v.memory);
    const ekiln_view s = EKILN_VIEW_INIT(z->s.memory);
    const ekiln_status status =
        ekiln_psd_run(z->plan, &z->launch, &v, &s, &z->tolerance, &z->report);
    if (status == EKILN_NOT_FINITE)
        return false;
    require(status == EKILN_OK || status == EKILN_MISSED, "project");

    combine(z->v, 1 / z->mu, z->s, -1 / z->mu, z->v, -1, z->x);
    combine(z->x, 1, z->x, STEP, z->v, 0, z->v);
    return true;
}

static double seconds(ekiln_context *context)
{
    struct timespec now;
    ekiln_context_stats stats = EKILN_CONTEXT_STATS_INIT;
    timespec_get(&now, TIME_UTC);
    ekiln_context_get_stats(context, &stats);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - 1e-3 * stats.compile_ms;
}

static bool solve(solver *z, ekiln_context *context)
{
    const double start = seconds(context);
    puts("iteration      objective   primal     dual      gap     rtol");
    for (int i = 1, next_line = CHECK_EVERY;; i++) {
        const bool is_finite = iterate(z);
        if (is_finite && i % CHECK_EVERY)
            continue;
        multiply(z->r, z->a, z->x);
        combine(z->r, 1, z->r, -1, z->b, 0, z->b);
        const double slack = sqrt(dot(z->s, z->s));
        const double primal = sqrt(dot(z->r, z->r));
        const double dual = z->mu * sqrt(dot(z->v, z->v)) / fmax(1, slack);
        const double objective = z->unit * dot(z->c, z->x);
        const double bound = z->unit * dot(z->b, z->y);
        const double gap = fabs(objective - bound) / (1 + fabs(objective) + fabs(bound));
        if (!is_finite || !isfinite(primal + dual + gap)) {
            printf("diverged after %d iterations: the problem may be infeasible or unbounded\n", i);
            return false;
        }
        const bool solved = fmax(fmax(primal, dual), gap) < GOAL;
        if (i >= next_line || solved) {
            printf("%9d %14.7g %8.1e %8.1e %8.1e %8.1e\n", i, objective, primal, dual, gap,
                   z->report.rtol);
            next_line += next_line / 2;
        }
        if (solved || i == MAX_ITERATIONS) {
            printf("%s %.7g after %d iterations and %.2f s\n",
                   solved ? "optimal value" : "gave up at", objective, i, seconds(context) - start);
            return solved;
        }
        /* The two parts of v should be of about the same size. */
        z->mu = fmax(z->mu / 2, fmin(2 * z->mu, 0.7 * slack / sqrt(dot(z->x, z->x))));
    }
}

int main(int argc, char **argv)
{
    const bool exact = argc > 2 && strcmp(argv[argc - 1], "--exact") == 0;
    if (argc - exact != 2 && argc - exact != 3) {
        fputs("Usage: admm_solver PROBLEM.dat-s [SOLUTION] [--exact]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    static sdp problem;
    static solver z = {.mu = 1,
                       .launch = EKILN_LAUNCH_INIT,
                       .tolerance = EKILN_PSD_TOLERANCE_INIT,
                       .report = EKILN_PSD_REPORT_INIT};
    problem = read_sdpa(argv[1]);
    ekiln_context *context = NULL;
    require(!ekiln_context_create(NULL, &context), "open a device");
    z.launch.queue = open_algebra(context);
    upload_problem(&z, &problem);

    ekiln_psd_options options = EKILN_PSD_OPTIONS_INIT;
    options.precision = exact ? EKILN_PRECISION_EXACT : EKILN_PRECISION_AUTO;
    options.warm_start = true;
    const ekiln_cones cones = {sizeof cones, problem.orders, problem.cone_count, problem.length,
                               EKILN_PACKED_LOWER};
    require(!ekiln_psd_create_cones(context, &options, &cones, &z.plan), "make a plan");
    z.tolerance.rtol = EKILN_FOLLOWING_RTOL;

    const bool solved = solve(&z, context);
    if (solved && argc - exact == 3) {
        float *x = read_vector(z.x);
        write_solution(argv[2], &problem, x, z.x_unit);
        free(x);
    }
    ekiln_psd_destroy(z.plan);
    ekiln_context_destroy(context);
    return solved ? EXIT_SUCCESS : EXIT_FAILURE;
}
