/* Matrices in the caller's buffers: layouts, strides, batches and refusals. */
#include "tests/support/fixture.h"

static const float GUARD = -777;

/* One order for the exact solver, and one for the filter. */
static const size_t ORDERS[] = {9, 139};

static cl_mem upload(const void *data, size_t bytes, cl_mem_flags flags)
{
    cl_mem buffer = clCreateBuffer(ekiln_context_opencl(test_context), flags | CL_MEM_COPY_HOST_PTR,
                                   bytes, (void *)data, NULL);
    assert_non_null(buffer);
    return buffer;
}

/* Through a copy, so that the buffer may be closed to the host. Releases the buffer. */
static double *take_contents(cl_mem buffer, size_t count, bool f64)
{
    const size_t bytes = count * (f64 ? sizeof(double) : sizeof(float));
    void *data = new_doubles(count);
    cl_mem copy = upload(data, bytes, 0);
    cl_command_queue queue =
        clCreateCommandQueue(ekiln_context_opencl(test_context), test_device.id, 0, NULL);
    assert_int_equal(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, bytes, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(clEnqueueReadBuffer(queue, copy, CL_TRUE, 0, bytes, data, 0, NULL, NULL),
                     CL_SUCCESS);
    clReleaseCommandQueue(queue);
    clReleaseMemObject(copy);
    clReleaseMemObject(buffer);
    double *contents = widened_copy(data, count, f64);
    free(data);
    return contents;
}

static cl_mem upload_as(const double *data, size_t count, bool f64)
{
    void *typed = typed_copy(data, count, f64);
    cl_mem buffer =
        upload(typed, count * (f64 ? sizeof(double) : sizeof(float)), CL_MEM_HOST_NO_ACCESS);
    free(typed);
    return buffer;
}

static double *guards(size_t count)
{
    double *data = new_doubles(count);
    for (size_t i = 0; i < count; i++)
        data[i] = GUARD;
    return data;
}

static void project_strided(psd_trial *t, size_t offset, size_t leading, bool in_place)
{
    const size_t n = t->options.order;
    const size_t count = offset + n * leading;
    const bool f64 = t->options.dtype == EKILN_F64;
    const bool reads_right =
        (t->options.layout == EKILN_ROW_MAJOR) == (t->options.triangle == EKILN_UPPER);
    double *a = gaussian_matrix(n, leading);
    round_to_f32(a, n);
    double *laid_out = guards(count);
    cl_mem output = upload_as(laid_out, count, f64);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            laid_out[offset + i * leading + j] =
                i == j || (j > i) == reads_right ? a[i * n + j] : NAN;
    const ekiln_view from = {sizeof from, upload_as(laid_out, count, f64), offset, leading,
                             EKILN_DENSE};
    const ekiln_view to = {sizeof to, in_place ? from.buffer : output, offset, leading,
                           EKILN_DENSE};
    ekiln_psd *plan = plan_for(t);
    assert_ok(ekiln_psd_run(plan, NULL, &from, &to, &t->tolerance, NULL));
    ekiln_psd_destroy(plan);

    double *after[] = {take_contents(from.buffer, count, f64), take_contents(output, count, f64)};
    double *written = after[!in_place];
    double *result = new_doubles(n * n);
    for (size_t i = 0; i < count; i++) {
        if (i >= offset && (i - offset) % leading < n)
            result[(i - offset) / leading * n + (i - offset) % leading] = written[i];
        else
            assert_true(written[i] == GUARD);
        assert_true(in_place || after[0][i] == laid_out[i] || isnan(laid_out[i]));
    }
    double *truth = reference_projection(a, n, 0);
    judge_trial(t, a, result, truth);
    assert_at_most(t->error, t->bound);
    double *owned[] = {a, laid_out, after[0], after[1], result, truth};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
}

static void only_the_named_triangle_is_read_and_only_the_view_written(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned variant = 0; variant < 32; variant++) {
        psd_trial t = new_trial(ORDERS[variant & 1], (ekiln_dtype)(variant >> 1 & 1), 1e-4);
        if (t.options.dtype > widest_dtype())
            continue;
        t.options.layout = (ekiln_layout)(variant >> 2 & 1);
        t.options.triangle = (ekiln_triangle)(variant >> 3 & 1);
        const bool aligned = uniform(&seed) < 0.5;
        project_strided(&t, aligned ? 8 : 3, aligned ? 144 : 139 + variant, variant >> 4);
    }
}

static void a_bad_matrix_spares_its_output_and_its_neighbours(void **state)
{
    (void)state;
    const bool f64 = test_device.has_f64;
    const double poisons[] = {NAN, INFINITY, -INFINITY};
    for (size_t variant = 0; variant < 6; variant++) {
        const size_t n = ORDERS[variant % 2];
        double *batch = new_doubles(3 * n * n);
        double *a = gaussian_matrix(n, 1);
        for (size_t i = 0; i < 3; i++)
            memcpy(batch + i * n * n, a, n * n * sizeof *a);
        batch[n * n + 7 * n + (variant < 2 ? 7 : 2)] = poisons[variant / 2];
        double *blank = guards(4 * n * n);
        const ekiln_view from = EKILN_VIEW_INIT(upload_as(batch, 3 * n * n, f64));
        const ekiln_view to = EKILN_VIEW_INIT(upload_as(blank, 4 * n * n, f64));

        psd_trial t = new_trial(n, widest_dtype(), 1e-4);
        t.options.batch = 4;
        ekiln_status statuses[3];
        ekiln_launch launch = EKILN_LAUNCH_INIT;
        launch.batch = 3;
        launch.statuses = statuses;
        ekiln_psd *plan = plan_for(&t);
        assert_refused(ekiln_psd_run(plan, &launch, &from, &to, &t.tolerance, NULL),
                       EKILN_NOT_FINITE,
                       variant < 2 ? "matrix 1 has a NaN or an infinity at row 7, column 7"
                                   : "row 7, column 2");
        assert_memory_equal(statuses, ((ekiln_status[]){EKILN_OK, EKILN_NOT_FINITE, EKILN_OK}),
                            sizeof statuses);
        double *results = take_contents(to.buffer, 4 * n * n, f64);
        double *truth = reference_projection(a, n, 0);
        for (size_t i = 0; i < 4; i++)
            assert_at_most(distance(results + i * n * n, i % 2 ? blank : truth, n),
                           i % 2 ? 0 : 1e-4 * distance(truth, NULL, n));
        ekiln_psd_destroy(plan);
        clReleaseMemObject(from.buffer);
        double *owned[] = {batch, a, blank, results, truth};
        for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
            free(owned[i]);
    }
}

static void bad_views_are_refused(void **state)
{
    (void)state;
    static const float zeros[200];
    const psd_trial t = new_trial(10, EKILN_F32, 1e-3);
    ekiln_psd *plan = plan_for(&t);
    cl_mem buffer = upload(zeros, sizeof zeros, 0);
    cl_mem read_only = upload(zeros, sizeof zeros, CL_MEM_READ_ONLY);
    const ekiln_view good = EKILN_VIEW_INIT(buffer);
    const struct {
        ekiln_view view;
        const char *cause;
    } cases[] = {
        {{sizeof good, buffer, 101, 10, 0}, "runs past its buffer"},
        {{sizeof good, buffer, SIZE_MAX - 50, 10, 0}, "runs past its buffer"},
        {{sizeof good, buffer, 100, SIZE_MAX / 3, 0}, "runs past its buffer"},
        {{sizeof good, buffer, 100, 9, 0}, "leading dimension"},
        {{sizeof good, buffer, 99, 10, 0}, "overlaps"},
        {{sizeof good, NULL, 0, 10, 0}, "NULL"},
        {{sizeof good, read_only, 0, 10, 0}, "read-only"},
        {{0, buffer, 100, 10, 0}, "_INIT"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(ekiln_psd_run(plan, NULL, &good, &cases[i].view, NULL, NULL),
                       EKILN_INVALID_ARGUMENT, cases[i].cause);
    assert_ok(ekiln_psd_run(plan, NULL, &good, &(ekiln_view){sizeof good, buffer, 100, 10, 0}, NULL,
                            NULL));
    ekiln_psd_destroy(plan);
    clReleaseMemObject(buffer);
    clReleaseMemObject(read_only);
}

static void a_run_follows_its_wait_list_on_an_out_of_order_queue(void **state)
{
    (void)state;
    const size_t n = ORDERS[1];
    const size_t bytes = n * n * sizeof(float);
    cl_command_queue queue = new_queue(test_context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    double *a = gaussian_matrix(n, 1);
    round_to_f32(a, n);
    float *data = typed_copy(a, n * n, false);
    double *blank = guards(n * n);
    const ekiln_view view = EKILN_VIEW_INIT(upload(blank, bytes, 0));
    cl_event written = NULL;
    cl_event projected = NULL;
    clEnqueueWriteBuffer(queue, view.buffer, CL_FALSE, 0, bytes, data, 0, NULL, &written);
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.queue = queue;
    launch.wait_count = 1;
    launch.wait_list = &written;
    launch.event = &projected;
    psd_trial t = new_trial(n, EKILN_F32, 1e-4);
    ekiln_psd *plan = plan_for(&t);
    assert_ok(ekiln_psd_run(plan, &launch, &view, &view, &t.tolerance, NULL));
    assert_int_equal(
        clEnqueueReadBuffer(queue, view.buffer, CL_TRUE, 0, bytes, data, 1, &projected, NULL),
        CL_SUCCESS);
    double *result = widened_copy(data, n * n, false);
    double *truth = reference_projection(a, n, 0);
    judge_trial(&t, a, result, truth);
    assert_at_most(t.error, t.bound);
    ekiln_psd_destroy(plan);
    clReleaseEvent(written);
    clReleaseEvent(projected);
    clReleaseMemObject(view.buffer);
    clReleaseCommandQueue(queue);
    free(a);
    free(data);
    free(blank);
    free(result);
    free(truth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_named_triangle_is_read_and_only_the_view_written),
        cmocka_unit_test(a_bad_matrix_spares_its_output_and_its_neighbours),
        cmocka_unit_test(bad_views_are_refused),
        cmocka_unit_test(a_run_follows_its_wait_list_on_an_out_of_order_queue),
    };
    return RUN_ON_DEVICE(tests);
}
