/* The promise, over seeded spectra, orders, scales and tolerances. EIGENKILN_TEST_SWEEP sets how
 * many matrices, and EIGENKILN_TEST_SWEEP_FROM the first seed. */
#include "tests/support/fixture.h"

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

static psd_trial run_one(uint64_t index)
{
    uint64_t seed = index << 32;
    const family kind = (family)(index % FAMILIES);
    const size_t n = (size_t)(40 * pow(test_device.is_gpu ? 30 : 10, uniform(&seed)));
    const bool f64 = uniform(&seed) < 0.5 && test_device.has_f64;
    psd_trial t =
        new_trial(n, f64 ? EKILN_F64 : EKILN_F32, pow(10, -2 - (f64 ? 9 : 4) * uniform(&seed)));
    t.options.seed = index;
    t.tolerance.both_sides = uniform(&seed) < 0.2;
    double *a = draw_matrix(kind, n, &seed);
    scale_matrix(a, n, pow(10, (f64 ? 200 : 20) * (2 * uniform(&seed) - 1)));

    double *result = run_trial(&t, NULL, a);
    double *truth = reference_projection(a, n, 0);
    judge_trial(&t, a, result, truth);
    if (t.status != EKILN_OK || t.error > t.bound || getenv("EIGENKILN_TEST_VERBOSE"))
        print_message("seed %zu, family %d, order %zu, f%d, rtol %.1e: %s, %.2f of the bound, %s, "
                      "%u attempts\n",
                      (size_t)index, kind, n, f64 ? 64 : 32, t.tolerance.rtol,
                      ekiln_status_name(t.status), t.error / t.bound,
                      ekiln_precision_name(t.report.precision), t.report.attempts);
    free(a);
    free(result);
    free(truth);
    return t;
}

static void the_promise_holds(void **state)
{
    (void)state;
    const size_t count = size_from_environment("EIGENKILN_TEST_SWEEP", 100);
    const size_t first = size_from_environment("EIGENKILN_TEST_SWEEP_FROM", 0);
    size_t met = 0;
    size_t attempts = 0;
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        const psd_trial t = run_one(first + i);
        met += t.report.met;
        attempts += t.report.attempts;
        worst = t.report.met && t.error > 0 ? fmax(worst, t.error / t.bound) : worst;
    }
    print_message("%zu of %zu met in %zu attempts; the worst is %.2f of its bound\n", met, count,
                  attempts, worst);
    assert_at_most(worst, PROMISE_SLACK);
    assert_at_most(0.99 * (double)count, (double)met);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_promise_holds)};
    return RUN_ON_DEVICE(tests);
}
