/* The promise, over seeded spectra, orders, scales and tolerances. EIGENKILN_TEST_SWEEP sets how
 * many matrices, a twentieth of which is the number of warm series, and EIGENKILN_TEST_SWEEP_FROM
 * the first seed. */
#include "tests/support/costs.h"

enum {
    SERIES_STEPS = 8
};

typedef enum family {
    FLAT,
    GRADED,
    LOW_RANK,
    OUTLIERS,
    FEW_POSITIVE,
    FEW_NEGATIVE,
    CLUSTERS,
    DEFINITE,
    SEMIDEFINITE,
    POWER_LAW,
    SPARSE_GRAPH,
    FAMILIES
} family;

/* `few` and `depth`, between 0 and 1, are drawn once for each matrix. */
static double eigenvalue(family kind, size_t i, size_t few, double depth, uint64_t *seed)
{
    const double sign = uniform(seed) < 0.5 ? -1 : 1;
    const double u = uniform(seed);
    switch (kind) {
    case GRADED:
        return sign * pow(10, -12 * depth * u);
    case LOW_RANK:
        return i < 3 * few ? sign * u : 0;
    case OUTLIERS:
        return sign * (i < few ? (1 + u) * pow(10, 5 * depth) : u);
    case FEW_POSITIVE:
        return i < few ? pow(10, -4 * depth) : -pow(10, -3 * u);
    case FEW_NEGATIVE:
        return i < few ? -pow(10, -4 * depth) : pow(10, -3 * u);
    case CLUSTERS:
        return pow(-0.1 - 0.8 * depth, (double)(i % (few + 1)));
    case DEFINITE:
        return (few % 2 ? 1 : -1) * pow(10, -4 * depth * u);
    case SEMIDEFINITE:
        return i % 13 < few ? (depth < 0.3 ? u : -u) : 0;
    case POWER_LAW:
        return sign * pow((double)i + 1, -0.5 - 2 * depth);
    default:
        return u - 0.2 - 0.6 * depth;
    }
}

static double *draw_matrix(family kind, size_t n, uint64_t *seed)
{
    const size_t few = 1 + (size_t)(12 * uniform(seed));
    const double depth = uniform(seed);
    if (kind == SPARSE_GRAPH) {
        double *a = new_doubles(n * n);
        for (size_t edge = 0; edge < few * n / 3; edge++) {
            const size_t i = (size_t)((double)n * pow(uniform(seed), 1 + 2 * depth));
            const size_t j = (size_t)((double)n * uniform(seed));
            a[i * n + j] = a[j * n + i] = 1;
        }
        return a;
    }
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = eigenvalue(kind, i, few, depth, seed);
    double *a = matrix_with_spectrum(n, values, *seed);
    free(values);
    return a;
}

typedef struct tally {
    size_t runs, met, attempts, by_method[EKILN_PSD_SUBSPACE + 1];
    double worst;
} tally;

static psd_trial draw_trial(uint64_t index, size_t n, uint64_t *seed)
{
    const bool f64 = uniform(seed) < 0.5 && test_device.has_f64;
    psd_trial t =
        new_trial(n, f64 ? EKILN_F64 : EKILN_F32, pow(10, -2 - (f64 ? 9 : 4) * uniform(seed)));
    t.options.seed = index;
    t.tolerance.both_sides = uniform(seed) < 0.2;
    return t;
}

static double draw_scale(const psd_trial *t, uint64_t *seed)
{
    return pow(10, (t->options.dtype == EKILN_F64 ? 200 : 20) * (2 * uniform(seed) - 1));
}

static void run_and_count(psd_trial *t, ekiln_psd *plan, double *a, tally *all)
{
    const size_t n = t->options.order;
    double *result = run_trial(t, plan, a), *truth = reference_projection(a, n, 0);
    judge_trial(t, a, result, truth);
    if (t->status != EKILN_OK || t->error > t->bound || getenv("EIGENKILN_TEST_VERBOSE"))
        print_message("seed %zu, order %zu, %s, rtol %.1e: %s, %.2f of the bound, %s in %s, %u "
                      "attempts\n",
                      (size_t)t->options.seed, n, ekiln_dtype_name(t->options.dtype),
                      t->tolerance.rtol, ekiln_status_name(t->status), t->error / t->bound,
                      ekiln_psd_method_name(t->report.method),
                      ekiln_precision_name(t->report.precision), t->report.attempts);
    all->runs++;
    all->met += t->report.met;
    all->attempts += t->report.attempts;
    all->by_method[t->report.method]++;
    if (t->report.met && t->error > 0)
        all->worst = fmax(all->worst, t->error / t->bound);
    free(result);
    free(truth);
}

static void run_one(uint64_t index, tally *all)
{
    uint64_t seed = index << 32;
    const size_t n = (size_t)(40 * pow(test_device.is_gpu ? 30 : 10, uniform(&seed)));
    psd_trial t = draw_trial(index, n, &seed);
    double *a = draw_matrix((family)(index % FAMILIES), n, &seed);
    scale_matrix(a, n, draw_scale(&t, &seed));
    run_and_count(&t, NULL, a, all);
    free(a);
}

static ekiln_context *series_context;

/* Up to 5% of the eigenvalues start on one side. Each step adds noise, and moves a few eigenvalues
 * by any amount, which may take them across 0. */
static void run_series(uint64_t index, tally *all)
{
    uint64_t seed = index << 32 | 1;
    const size_t n = (size_t)(350 * (1 + uniform(&seed) / 3));
    psd_trial t = draw_trial(index, n, &seed);
    t.options.warm_start = true;
    t.context = series_context;
    t.options.engine = EKILN_ENGINE_TILED;
    const double scale = (index % 2 ? -1 : 1) * draw_scale(&t, &seed);
    const size_t rank = (size_t)(0.05 * (double)n * uniform(&seed));
    double *values = new_doubles(n);
    for (size_t i = 0; i < n; i++)
        values[i] = i < rank ? -pow(10, 1 - 5 * uniform(&seed)) : uniform(&seed);
    ekiln_psd *plan = plan_for(&t);
    for (size_t step = 0; step < SERIES_STEPS; step++) {
        double *a = matrix_with_spectrum(n, values, index), *noise = gaussian_matrix(n, ++seed);
        const double size = pow(10, -2 - 6 * uniform(&seed));
        for (size_t i = 0; i < n * n; i++)
            a[i] = scale * (a[i] + size * noise[i]);
        run_and_count(&t, plan, a, all);
        if (uniform(&seed) < 0.4)
            values[(size_t)((double)n * uniform(&seed))] = -pow(10, -8 * uniform(&seed));
        free(a);
        free(noise);
    }
    ekiln_psd_destroy(plan);
    free(values);
}

static tally sweep(void (*run)(uint64_t index, tally *all), size_t one_in)
{
    const size_t count = size_from_environment("EIGENKILN_TEST_SWEEP", 100) / one_in;
    const size_t first = size_from_environment("EIGENKILN_TEST_SWEEP_FROM", 0);
    tally all = {0};
    for (size_t i = 0; i < count; i++)
        run(first + i, &all);
    print_message(
        "%zu of %zu met in %zu attempts, %zu by Cholesky and %zu in a subspace; the worst "
        "is %.2f of its bound\n",
        all.met, all.runs, all.attempts, all.by_method[EKILN_PSD_CHOLESKY],
        all.by_method[EKILN_PSD_SUBSPACE], all.worst);
    assert_at_most(all.worst, PROMISE_SLACK);
    assert_at_most(0.99 * (double)all.runs, (double)all.met);
    return all;
}

static void the_promise_holds(void **state)
{
    (void)state;
    sweep(run_one, 1);
}

static void it_holds_for_warm_series(void **state)
{
    (void)state;
    series_context = context_without_latency(0);
    const tally all = sweep(run_series, 20);
    ekiln_context_destroy(series_context);
    assert_in_range(all.by_method[EKILN_PSD_SUBSPACE], all.runs / 8, all.runs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_promise_holds),
                                       cmocka_unit_test(it_holds_for_warm_series)};
    return RUN_ON_DEVICE(tests);
}
