#include "tests/support/fixture.h"

#include <float.h>

ekiln_context *test_context;
ekiln_device_info test_device = EKILN_DEVICE_INFO_INIT;

void check_status(ekiln_status status, ekiln_status wanted, const char *cause, const char *file,
                  int line)
{
    if (status == wanted && strstr(ekiln_last_error(), cause))
        return;
    print_error("wanted %s (%s), and got %s (%s)\n", ekiln_status_name(wanted), cause,
                ekiln_status_name(status), ekiln_last_error());
    _fail(file, line);
}

void check_at_most(double value, double limit, const char *name, const char *file, int line)
{
    if (value <= limit)
        return;
    print_error("%s is %.4g, above %.4g\n", name, value, limit);
    _fail(file, line);
}

static void print_log(void *user, ekiln_log_level level, const char *message)
{
    (void)user;
    if (level == EKILN_LOG_WARNING ||
        (level == EKILN_LOG_DEBUG && getenv("EIGENKILN_TEST_VERBOSE")))
        print_message("%s\n", message);
}

ekiln_context *context_without(uint64_t avoided_features)
{
    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.log = print_log;
    options.no_cache = !getenv("EIGENKILN_TEST_CACHED");
    options.avoided_features = avoided_features;
    ekiln_context *context = NULL;
    assert_ok(ekiln_context_create(&options, &context));
    return context;
}

int open_test_context(void **state)
{
    (void)state;
    test_context = context_without(0);
    return ekiln_context_describe(test_context, &test_device);
}

int close_test_context(void **state)
{
    (void)state;
    ekiln_context_destroy(test_context);
    return 0;
}

ekiln_dtype widest_dtype(void)
{
    return test_device.has_f64 ? EKILN_F64 : EKILN_F32;
}

void skip_without_f64(void)
{
    if (!test_device.has_f64)
        skip();
}

bool keeps_subnormals(void)
{
    cl_device_fp_config config = 0;
    clGetDeviceInfo(test_device.id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config, NULL);
    return config & CL_FP_DENORM;
}

cl_command_queue new_queue(ekiln_context *context, cl_command_queue_properties wanted)
{
    ekiln_device_info device = EKILN_DEVICE_INFO_INIT;
    assert_ok(ekiln_context_describe(context, &device));
    cl_command_queue_properties supported = 0;
    clGetDeviceInfo(device.id, CL_DEVICE_QUEUE_PROPERTIES, sizeof supported, &supported, NULL);
    cl_command_queue queue =
        clCreateCommandQueue(ekiln_context_opencl(context), device.id, wanted & supported, NULL);
    assert_non_null(queue);
    return queue;
}

uint64_t programs_in(ekiln_context *context)
{
    ekiln_context_stats stats = EKILN_CONTEXT_STATS_INIT;
    assert_ok(ekiln_context_get_stats(context, &stats));
    return stats.programs_compiled + stats.programs_loaded;
}

size_t size_from_environment(const char *name, size_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : otherwise;
}

const char *data_path(const char *folder, const char *name)
{
    static char path[4096];
    const char *root = getenv("EIGENKILN_TEST_DATA");
    if (!root)
        skip();
    snprintf(path, sizeof path, "%s/%s/%s", root ? root : "", folder, name);
    return path;
}

psd_trial new_trial(size_t order, ekiln_dtype dtype, double rtol)
{
    psd_trial t = {test_context, EKILN_PSD_OPTIONS_INIT, EKILN_PSD_TOLERANCE_INIT,
                   .report = EKILN_PSD_REPORT_INIT};
    t.options.order = order;
    /* A CPU would often take the exact solver, and leave the filter untested. */
    t.options.engine = test_device.is_gpu ? EKILN_ENGINE_AUTO : EKILN_ENGINE_TILED;
    t.options.dtype = dtype;
    t.tolerance.rtol = rtol;
    return t;
}

ekiln_psd *plan_for(const psd_trial *t)
{
    ekiln_psd *plan = NULL;
    assert_ok(ekiln_psd_create(t->context, &t->options, &plan));
    return plan;
}

double *run_trial(psd_trial *t, ekiln_psd *plan, double *a)
{
    const size_t n = t->options.order;
    const bool f64 = t->options.dtype == EKILN_F64;
    if (!f64)
        round_to_f32(a, n);
    void *data = typed_copy(a, n * n, f64);
    ekiln_psd *own = plan ? NULL : plan_for(t);
    t->status = ekiln_psd_run_host(plan ? plan : own, NULL, data, EKILN_DENSE, data, EKILN_DENSE,
                                   &t->tolerance, &t->report);
    ekiln_psd_destroy(own);
    if (t->status != EKILN_MISSED)
        assert_ok(t->status);
    double *result = widened_copy(data, n * n, f64);
    free(data);
    size_t asymmetric = 0;
    for (size_t i = 0; i < n * n; i++)
        asymmetric += result[i] != result[i % n * n + i / n];
    assert_int_equal(asymmetric, 0);
    return result;
}

void judge_trial(psd_trial *t, const double *a, const double *result, const double *truth)
{
    const size_t n = t->options.order;
    const ekiln_psd_tolerance *tolerance = &t->tolerance;
    const double epsilon = t->options.dtype == EKILN_F64 ? DBL_EPSILON : FLT_EPSILON;
    const double norm =
        fmin(distance(truth, NULL, n), tolerance->both_sides ? distance(truth, a, n) : INFINITY);
    const double rtol = tolerance->rtol != EKILN_DEFAULT_RTOL                  ? tolerance->rtol
                        : t->options.dtype == EKILN_F64 && !t->report.narrowed ? 1e-12
                                                                               : 1e-5;
    t->bound = fmax(rtol * norm, tolerance->atol == EKILN_DEFAULT_ATOL
                                     ? 10 * epsilon * distance(a, NULL, n)
                                     : tolerance->atol);
    if (tolerance->min_eigenvalue > 0)
        t->bound = fmin(t->bound, tolerance->min_eigenvalue / 2);
    t->error = distance(result, truth, n);
}

void assert_projects(psd_trial *t, double *a)
{
    double *result = run_trial(t, NULL, a);
    assert_ok(t->status);
    double *truth = reference_projection(a, t->options.order, t->tolerance.min_eigenvalue);
    judge_trial(t, a, result, truth);
    free(a);
    free(result);
    free(truth);
    assert_at_most(t->error, t->bound);
    assert_at_most(t->report.error_bound, 1.01 * t->bound);
}
