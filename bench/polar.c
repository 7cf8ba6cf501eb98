/* The polar factor of Gaussian matrices, beside cuSOLVER's SVD, Muon's steps on cuBLAS, or a copy.
 */
#include "bench/polar.h"
#include "bench/dense.h"
#include "src/base/numbers.h"
#include "src/base/type.h"

#include <cblas.h>

enum {
    RUNS_TOGETHER = 10 /* of rotations, so that the wait is not what is timed */
};

typedef struct own_run {
    const bench *b;
    const polar_problem *problem;
    ekiln_polar *plan;
    ekiln_view a, u;
    int repeats;
} own_run;

static void run_own(void *user)
{
    const own_run *r = user;
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = r->b->queue;
    for (int i = 0; i < r->repeats; i++)
        REQUIRE(!ekiln_polar_run(r->plan, &launch, &r->a, &r->u, NULL, NULL));
    REQUIRE(!clFinish(r->b->queue));
}

static void run_copies(void *user)
{
    const own_run *r = user;
    for (int i = 0; i < r->repeats; i++)
        REQUIRE(!clEnqueueCopyBuffer(r->b->queue, r->a.buffer, r->u.buffer, 0, 0,
                                     polar_bytes(r->problem), 0, NULL, NULL));
    REQUIRE(!clFinish(r->b->queue));
}

/* out = left' * right * x - out, for the batch's last matrices. */
static void apply_product(const polar_problem *p, const void *left, const void *right,
                          const double *x, double *out)
{
    const ekiln_polar_options *o = &p->options;
    const size_t m = o->rows, k = o->columns, first = (o->batch - 1) * m * k;
    double *image = new_doubles(m);
    for (size_t at = 0; at < m * k; at++)
        image[at % m] += ek_get_number(right, (kg_type)o->dtype, first + at) * x[at / m];
    cblas_dscal((int)k, -1, out, 1);
    for (size_t at = 0; at < m * k; at++)
        out[at / m] += ek_get_number(left, (kg_type)o->dtype, first + at) * image[at % m];
    free(image);
}

/* The worse of U' U x against x, and of A' U x against U' A x, for a random x. */
static double error_of(const polar_problem *p)
{
    const size_t k = p->options.columns;
    double *x = new_doubles(3 * k), *loss = x + k, *skew = loss + k;
    uint64_t seed = 2;
    for (size_t i = 0; i < k; i++)
        x[i] = loss[i] = gaussian(&seed);
    apply_product(p, p->u, p->u, x, loss);
    apply_product(p, p->u, p->a, x, skew);
    const double size = cblas_dnrm2((int)k, skew, 1);
    apply_product(p, p->a, p->u, x, skew);
    const double error = ek_worse(cblas_dnrm2((int)k, loss, 1) / cblas_dnrm2((int)k, x, 1),
                                  cblas_dnrm2((int)k, skew, 1) / size);
    free(x);
    return isnan(error) ? INFINITY : error; /* which is printed */
}

/* The SVD's time leaves out the product of its factors. */
static measurement time_cuda(const bench *b, const polar_problem *p)
{
#ifdef WITH_CUDA
    const ekiln_polar_options *o = &p->options;
    if (b->cuda && o->steps) {
        const double ms = cublas_polar_steps(p);
        return (measurement){ms, error_of(p)};
    }
    if (b->cuda) {
        const bool f64 = o->dtype == EKILN_F64;
        double *a = widened_copy(p->a, o->rows * o->columns, f64);
        dense_factors factors;
        const double ms = cusolver_decompose(
            GESVD, &(dense_problem){false, f64, o->rows, o->columns, a, .is_yardstick = true},
            &factors);
        free_dense_factors(&factors);
        free(a);
        return (measurement){ms, NAN};
    }
#endif
    (void)b, (void)p;
    return (measurement){NAN, NAN};
}

static polar_problem gaussian_problem(const ekiln_polar_options *o)
{
    const size_t entries = o->batch * o->rows * o->columns;
    const polar_problem p = {*o, new_doubles(entries), new_doubles(entries)};
    const double scale = 1 / sqrt((double)(o->rows * o->columns));
    uint64_t seed = o->rows;
    for (size_t at = 0; at < entries; at++)
        ek_put_number(p.a, (kg_type)o->dtype, at, scale * gaussian(&seed));
    return p;
}

static void print_row(const bench *b, const ekiln_polar_options *o, const char *job)
{
    const polar_problem p = gaussian_problem(o);
    cl_context context = ekiln_context_opencl(b->context);
    own_run r = {
        b,
        &p,
        NULL,
        EKILN_VIEW_INIT(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, polar_bytes(&p), p.a, NULL)),
        EKILN_VIEW_INIT(clCreateBuffer(context, 0, polar_bytes(&p), NULL, NULL)),
        o->rotation ? RUNS_TOGETHER : 1};
    ekiln_polar_report report = EKILN_POLAR_REPORT_INIT;
    REQUIRE(r.a.buffer && r.u.buffer && !ekiln_polar_create(b->context, o, &r.plan));
    const double ms = median_ms(NULL, run_own, &r) / r.repeats;
    REQUIRE(!ekiln_polar_get_report(r.plan, &report) &&
            !clEnqueueReadBuffer(b->queue, r.u.buffer, CL_TRUE, 0, polar_bytes(&p), p.u, 0, NULL,
                                 NULL));
    ekiln_polar_destroy(r.plan);
    printf("| %zu × %zu × %zu | %s | %s | %s | %u |", o->batch, o->rows, o->columns,
           ekiln_dtype_name(o->dtype), job, ekiln_polar_method_name(report.method), report.stages);
    print_measurement((measurement){ms, error_of(&p)});
    const measurement peer = o->rotation
                                 ? (measurement){median_ms(NULL, run_copies, &r) / r.repeats, NAN}
                                 : time_cuda(b, &p);
    printf(" %s |", o->rotation ? "a copy" : o->steps ? "cuBLAS" : "gesvd");
    print_measurement(peer);
    printf(isnan(peer.ms) ? " |\n" : " %.2f |\n", peer.ms / ms);
    clReleaseMemObject(r.a.buffer);
    clReleaseMemObject(r.u.buffer);
    free(p.a);
    free(p.u);
}

void polar_table(const bench *b)
{
    static const struct {
        size_t batch, rows, columns;
        ekiln_dtype dtype;
        unsigned steps;
        double rtol;
        const char *job;
    } rows[] = {{1, 4096, 4096, EKILN_F32, 0, 1e-4, "rtol 1e-4"},
                {1, 4096, 4096, EKILN_F32, 0, EKILN_DEFAULT_RTOL, "default"},
                {1, 16384, 2048, EKILN_F32, 0, 1e-4, "rtol 1e-4"},
                {1, 2048, 2048, EKILN_F64, 0, EKILN_DEFAULT_RTOL, "default"},
                {1, 8192, 8192, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {1, 16384, 4096, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {1, 4096, 4096, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {1, 2048, 2048, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {1, 3072, 768, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {24, 3072, 768, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {48, 768, 768, EKILN_BF16, 5, EKILN_DEFAULT_RTOL, "5 steps"},
                {1000000, 3, 3, EKILN_F32, 0, EKILN_DEFAULT_RTOL, "rotation"}};
    const size_t shrink = b->device.is_gpu ? 1 : 16;
    puts("\n| Batch × rows × columns | Type | Job | Method | Stages | Eigenkiln | Peer | Its time "
         "| Speed-up |\n"
         "|---|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        ekiln_polar_options o = EKILN_POLAR_OPTIONS_INIT;
        o.rotation = rows[i].columns == 3;
        o.batch = kg_pieces(rows[i].batch, shrink);
        o.rows = rows[i].rows / (o.rotation ? 1 : shrink);
        o.columns = rows[i].columns / (o.rotation ? 1 : shrink);
        o.dtype = rows[i].dtype;
        o.layout = EKILN_COLUMN_MAJOR;
        o.steps = rows[i].steps;
        o.rtol = rows[i].rtol;
        if (b->device.has_f64 || o.dtype != EKILN_F64)
            print_row(b, &o, rows[i].job);
    }
}
