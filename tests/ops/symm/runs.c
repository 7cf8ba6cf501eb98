/* Known answers, host arrays, launches and refusals. */
#include "src/cli/halves.h"
#include "tests/ops/symm/products.h"

static ekiln_symm_options options_of(size_t rows, size_t columns, ekiln_dtype dtype)
{
    ekiln_symm_options options = EKILN_SYMM_OPTIONS_INIT;
    options.rows = rows;
    options.columns = columns;
    options.dtype = dtype;
    return options;
}

static ekiln_symm *plan_of(ekiln_context *context, ekiln_symm_options options)
{
    ekiln_symm *plan = NULL;
    assert_ok(ekiln_symm_create(context, &options, &plan));
    return plan;
}

static void assert_gives(ekiln_context *context, ekiln_symm_options options, double alpha,
                         const double *a, const double *b, double beta, const double *c,
                         const double *wanted)
{
    const bool f64 = options.dtype == EKILN_F64;
    void *typed[] = {typed_copy(a, 4, f64), typed_copy(b, 4, f64), typed_copy(c, 4, f64)};
    ekiln_symm *plan = plan_of(context, options);
    assert_ok(ekiln_symm_run_host(plan, NULL, alpha, typed[0], EKILN_DENSE, typed[1], 2, beta,
                                  typed[2], 2, NULL));
    ekiln_symm_destroy(plan);
    for (size_t i = 0; i < 4; i++)
        assert_at_most(fabs((f64 ? ((double *)typed[2])[i] : ((float *)typed[2])[i]) - wanted[i]),
                       0);
    for (size_t i = 0; i < 3; i++)
        free(typed[i]);
}

static const double LOWER[] = {1, NAN, 2, 3}, COUNTING[] = {1, 2, 3, 4},
                    NANS[] = {NAN, NAN, NAN, NAN};

static void check_known_answers(ekiln_context *context, ekiln_symm_options options)
{
    assert_gives(context, options, 1, LOWER, COUNTING, 0, NANS, (double[]){7, 10, 11, 16});
    assert_gives(context, options, 0, NANS, NANS, 2, COUNTING, (double[]){2, 4, 6, 8});
    assert_gives(context, options, 0, NANS, NANS, 1, COUNTING, COUNTING);
    assert_gives(context, options, 0, NANS, NANS, 0, NANS, (double[]){0, 0, 0, 0});
    options.side = EKILN_RIGHT;
    assert_gives(context, options, 2, LOWER, COUNTING, 0, NANS, (double[]){10, 16, 22, 36});
    options.layout = EKILN_COLUMN_MAJOR;
    options.triangle = EKILN_UPPER;
    assert_gives(context, options, 1, LOWER, COUNTING, -1, COUNTING, (double[]){6, 8, 8, 12});
}

static void known_answers_come_out(void **state)
{
    (void)state;
    if (test_device.has_f64)
        check_known_answers(test_context, options_of(2, 2, EKILN_F64));
    ekiln_symm_options options = options_of(2, 2, EKILN_F32);
    for (; ekiln_symm_variant_name(options.variant); options.variant++)
        if (options.variant != EKILN_SYMM_MATRIX_UNITS || test_device.has_matrix_units)
            check_known_answers(test_context, options);
}

static void doubles_of_any_size_are_served_without_f64(void **state)
{
    (void)state;
    ekiln_context *context = context_without(EKILN_FEATURE_F64);
    ekiln_symm_options options = options_of(2, 2, EKILN_F64);
    ekiln_symm *unasked = plan_of(context, options);
    double any[4] = {0};
    assert_refused(ekiln_symm_run_host(unasked, NULL, 1, any, 2, any, 2, 0, any, 2, NULL),
                   EKILN_UNSUPPORTED, "EKILN_ALLOW_NARROWING");
    ekiln_symm_destroy(unasked);
    options.flags = EKILN_ALLOW_NARROWING;
    check_known_answers(context, options);
    /* The triangle that is not read must not set the scale. */
    assert_gives(context, options, 0x1p100, (double[]){0x1p-900, 1e300, 0x2p-900, 0x3p-900},
                 (double[]){0x1p800, 0x2p800, 0x3p800, 0x4p800}, 1,
                 (double[]){0, 0, 0x1p-40, 1e300}, (double[]){7, 10, 11 + 0x1p-40, 1e300});
    ekiln_symm *plan = plan_of(context, options);
    const ekiln_view view = EKILN_VIEW_INIT(NULL);
    assert_refused(ekiln_symm_run(plan, NULL, 1, &view, &view, 0, &view, NULL), EKILN_UNSUPPORTED,
                   "f64");
    ekiln_symm_destroy(plan);
    ekiln_context_destroy(context);
}

/* In f16 the sum would stop at 2048, and pass the largest number before alpha brings it back. */
static void halves_are_summed_in_f32(void **state)
{
    (void)state;
    enum {
        ORDER = 2500
    };
    static uint16_t a[ORDER * ORDER], b[ORDER];
    for (size_t i = 0; i < (size_t)ORDER * ORDER; i++)
        a[i] = b[i % ORDER] = 0x4c00; /* 16 */
    ekiln_symm *plan = plan_of(test_context, options_of(ORDER, 1, EKILN_F16));
    assert_ok(ekiln_symm_run_host(plan, NULL, 1.0 / 256, a, ORDER, b, 1, 0, b, 1, NULL));
    ekiln_symm_destroy(plan);
    for (size_t i = 0; i < ORDER; i++)
        assert_true(from_16_bits(b[i], EKILN_F16) == ORDER);
}

static void host_batches_keep_their_padding_and_their_limit(void **state)
{
    (void)state;
    const float a[] = {1, NAN, NAN, 2, 3, NAN, 2, NAN, NAN, 0, INFINITY};
    const float b[] = {1, 1, 1, 1};
    float c[] = {0, -1, 0, -1, 0, -1, 0};
    ekiln_symm_options options = options_of(2, 1, EKILN_F32);
    options.batch = 2;
    ekiln_symm *plan = plan_of(test_context, options);
    ekiln_symm_report report = EKILN_SYMM_REPORT_INIT;
    assert_ok(ekiln_symm_workspace(plan, &options.memory_limit));
    assert_ok(ekiln_symm_run_host(plan, NULL, 1, a, 3, b, 1, 0, c, 2, &report));
    assert_memory_equal(c, ((float[]){3, -1, 5, -1, 2, -1, INFINITY}), sizeof c);
    assert_int_equal(report.workspace_bytes, options.memory_limit);
    ekiln_symm_destroy(plan);

    options.memory_limit--;
    plan = plan_of(test_context, options);
    assert_refused(ekiln_symm_run_host(plan, NULL, 2, a, 3, b, 1, 0, c, 2, NULL),
                   EKILN_OUT_OF_MEMORY, "limit");
    assert_true(c[0] == 3);
    ekiln_symm_destroy(plan);
}

/* The run returns while its wait list still holds it back. */
static void a_prepared_plan_only_enqueues(void **state)
{
    (void)state;
    ekiln_context *context = context_without(0);
    cl_context opencl = ekiln_context_opencl(context);
    uint64_t seed = 3;
    for (int out_of_order = 0; out_of_order < 2; out_of_order++) {
        symm_trial p = {options_of(0, 0, EKILN_F32)};
        p.options.batch = 3;
        draw_product(&p, 40, 50, &seed);
        upload_product(context, &p.product);
        ekiln_symm_options roomier = p.options;
        roomier.batch = 1000;
        ekiln_symm *plan = plan_of(context, roomier);
        assert_ok(ekiln_symm_prepare(plan));
        const uint64_t programs = programs_in(context);

        cl_event gate = clCreateUserEvent(opencl, NULL);
        cl_event done = NULL;
        const ekiln_launch launch = {
            sizeof launch,
            new_queue(context, out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0),
            1,
            &gate,
            &done,
            3};
        assert_ok(run_symm(plan, &launch, &p.product, NULL));
        cl_int progress = CL_COMPLETE;
        clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress, NULL);
        assert_true(progress > CL_COMPLETE);
        clSetUserEventStatus(gate, CL_COMPLETE);
        assert_int_equal(clWaitForEvents(1, &done), CL_SUCCESS);
        assert_int_equal(programs_in(context), programs);
        check_product(launch.queue, &p.product);
        ekiln_symm_destroy(plan);
        clReleaseEvent(gate);
        clReleaseEvent(done);
        clReleaseCommandQueue(launch.queue);
    }
    ekiln_context_destroy(context);
}

static bool cancel(void *user, const char *step, double done)
{
    (void)user, (void)step, (void)done;
    return false;
}

static void refusals_name_their_cause_and_write_nothing(void **state)
{
    (void)state;
    double values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    padded all = {EKILN_VIEW_INIT(NULL), 12, values};
    upload(test_context, &all, EKILN_F32);
    const ekiln_view a = all.view;
    ekiln_view b = a, c = a;
    b.offset = 4;
    ekiln_symm *plan = plan_of(test_context, options_of(2, 2, EKILN_F32));
    const struct {
        size_t offset, leading;
        const char *cause;
    } bad[] = {{3, 2, "`c` overlaps `a`"},
               {4, 2, "`c` overlaps `b`"},
               {9, 2, "`c` runs past"},
               {8, 1, "leading dimension of `c`"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        c.offset = bad[i].offset;
        c.leading = bad[i].leading;
        assert_refused(ekiln_symm_run(plan, NULL, 1, &a, &b, 0, &c, NULL), EKILN_INVALID_ARGUMENT,
                       bad[i].cause);
    }
    c.leading = 2;
    assert_refused(ekiln_symm_run(plan, NULL, 1, NULL, &b, 0, &c, NULL), EKILN_INVALID_ARGUMENT,
                   "`a` is NULL");
    assert_refused(ekiln_symm_run(plan, NULL, 1e300, &a, &b, 0, &c, NULL), EKILN_INVALID_ARGUMENT,
                   "alpha");
    assert_refused(ekiln_symm_run_host(plan, NULL, 1, values, 2, NULL, 2, 0, values, 2, NULL),
                   EKILN_INVALID_ARGUMENT, "`b` is NULL");
    ekiln_launch launch = EKILN_LAUNCH_INIT;
    launch.batch = 2;
    assert_refused(ekiln_symm_run(plan, &launch, 1, &a, &b, 0, &c, NULL), EKILN_INVALID_ARGUMENT,
                   "batch");
    ekiln_status status = EKILN_OK;
    launch.batch = 1;
    launch.statuses = &status;
    launch.progress = cancel;
    assert_status(ekiln_symm_run(plan, &launch, 1, &a, &b, 0, &c, NULL), EKILN_CANCELLED);
    assert_int_equal(status, EKILN_CANCELLED);

    assert_ok(ekiln_symm_run(plan, NULL, 0, NULL, NULL, -1, &c, NULL));
    cl_command_queue queue = new_queue(test_context, 0);
    double *after = download(queue, &all, EKILN_F32);
    for (size_t i = 0; i < all.count; i++)
        assert_true(after[i] == (i < 8 ? values[i] : -values[i]));
    free(after);
    clReleaseCommandQueue(queue);
    clReleaseMemObject(a.buffer);
    ekiln_symm_destroy(plan);
}

static void bad_options_are_refused_and_empty_ones_succeed(void **state)
{
    (void)state;
    ekiln_symm *plan = NULL;
    ekiln_symm_options options = options_of(SIZE_MAX, 1, EKILN_F32);
    assert_refused(ekiln_symm_create(test_context, &options, &plan), EKILN_INVALID_ARGUMENT,
                   "`rows`");
    options.rows = 5;
    options.side = (ekiln_side)2;
    assert_refused(ekiln_symm_create(test_context, &options, &plan), EKILN_INVALID_ARGUMENT,
                   "`side`");
    options.side = EKILN_LEFT;
    options.variant = EKILN_SYMM_MATRIX_UNITS;
    ekiln_context *context = context_without(EKILN_FEATURE_MATRIX_UNITS);
    assert_refused(ekiln_symm_create(context, &options, &plan), EKILN_UNSUPPORTED, "matrix-units");
    assert_null(plan);

    const ekiln_view none = EKILN_VIEW_INIT(NULL);
    for (size_t empty = 0; empty < 3; empty++) {
        options = options_of(empty == 0 ? 0 : 5, empty == 1 ? 0 : 5, EKILN_F32);
        options.batch = empty != 2;
        plan = plan_of(context, options);
        assert_ok(ekiln_symm_prepare(plan));
        assert_ok(ekiln_symm_run(plan, NULL, 1, &none, &none, 1, &none, NULL));
        assert_ok(ekiln_symm_run_host(plan, NULL, 1, NULL, 0, NULL, 0, 1, NULL, 0, NULL));
        ekiln_symm_destroy(plan);
    }
    assert_int_equal(programs_in(context), 0);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_answers_come_out),
        cmocka_unit_test(doubles_of_any_size_are_served_without_f64),
        cmocka_unit_test(halves_are_summed_in_f32),
        cmocka_unit_test(host_batches_keep_their_padding_and_their_limit),
        cmocka_unit_test(a_prepared_plan_only_enqueues),
        cmocka_unit_test(refusals_name_their_cause_and_write_nothing),
        cmocka_unit_test(bad_options_are_refused_and_empty_ones_succeed),
    };
    return RUN_ON_DEVICE(tests);
}
