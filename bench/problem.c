#include "bench/problem.h"

#include "src/cli/files.h"

/* Of the input's norm. It matters where the projection is much smaller. */
static const double REFERENCE_ERROR = 1e-14;

typedef struct our_run {
    ekiln_psd *plan;
    ekiln_view a, result;
    ekiln_psd_tolerance tolerance;
    ekiln_psd_report report;
} our_run;

psd_problem solved(const bench *b, double *a, size_t n)
{
    psd_problem p = {n, a};
    if (b->cuda)
        b->cuda->power(single_ms, a, n, true, 1, &p.truth);
    else
        p.truth = reference_projection(a, n, 0);
    p.norm = distance(a, NULL, n);
    p.true_norm = distance(p.truth, NULL, n);
    return p;
}

void free_problem(const psd_problem *p)
{
    free(p->a);
    free(p->truth);
}

double *load_matrix(const char *path, size_t *order)
{
    array a;
    REQUIRE(load_array(path, NULL, &a) && array_convert(&a, EKILN_F64, path) && a.rank == 2 &&
            a.shape[0] == a.shape[1]);
    *order = a.shape[0];
    return a.data;
}

const char *data_file(const char *folder, const char *name)
{
    static char path[4096];
    const char *root = getenv("EIGENKILN_TEST_DATA");
    if (root)
        snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    return root ? path : NULL;
}

/* Frees the result. */
static double error_of(const psd_problem *p, double *result)
{
    const double error = distance(result, p->truth, p->n) / p->true_norm;
    free(result);
    return error;
}

static void run_ours(void *user)
{
    our_run *call = user;
    REQUIRE(
        !ekiln_psd_run(call->plan, NULL, &call->a, &call->result, &call->tolerance, &call->report));
}

measurement measure_ours(const bench *b, const psd_problem *p, bool f64, double rtol,
                         ekiln_psd_options options, ekiln_psd_report *report)
{
    const size_t count = p->n * p->n;
    options.order = p->n;
    options.dtype = f64 ? EKILN_F64 : EKILN_F32;
    our_run call = {NULL, EKILN_VIEW_INIT(device_copy(b, p->a, count, f64)),
                    EKILN_VIEW_INIT(device_copy(b, p->a, count, f64)), EKILN_PSD_TOLERANCE_INIT,
                    EKILN_PSD_REPORT_INIT};
    call.tolerance.rtol = rtol;
    call.tolerance.atol = rtol == EKILN_DEFAULT_RTOL ? EKILN_DEFAULT_ATOL : 0;
    REQUIRE(!ekiln_psd_create(b->context, &options, &call.plan));
    const double ms = median_ms(NULL, run_ours, &call);
    const double error = error_of(p, host_copy(b, call.result.buffer, count, f64));
    const double doubt = REFERENCE_ERROR * p->norm / p->true_norm;
    REQUIRE(error <= call.report.rtol + doubt);
    *report = call.report;
    ekiln_psd_destroy(call.plan);
    clReleaseMemObject(call.a.buffer);
    clReleaseMemObject(call.result.buffer);
    return (measurement){ms, error};
}

measurement measure_peer(const psd_problem *p, bool f64, rebuilder *peer)
{
    double *result = NULL;
    const double ms = peer(median_ms, p->a, p->n, f64, 1, &result);
    return (measurement){ms, error_of(p, result)};
}
