/* The polar decomposition on an emulated Hopper, whose stages keep their matrices packed. */
#include "src/blas/packed.h"
#include "src/ops/polar/workspace.h"
#include "tests/kernelgen/emulation.h"
#include "tests/ops/polar/trial.h"

static emulation device;

/* With one compute unit, so that small matrices have wide tiles. */
static ekiln_context *hopper(void)
{
    if (device.context)
        return device.context;
    begin_emulation(&device, "nvidia-sm90", FAITHFUL);
    device.context->device.profile.compute_units = 1;
    return device.context;
}

static void assert_took(ek_matrix like, bool splits)
{
    ek_stream stream = {.context = device.context};
    assert_int_equal(*ek_verdict_of(&(ek_blas){&stream, .splits = splits},
                                    &(ek_product){1, like, like, 0, like}, &EK_PACKED_WGMMA),
                     EK_PASSED);
    assert_int_equal(device.warnings, 0);
}

static void assert_took_packed_stages(ekiln_precision precision)
{
    assert_took(ek_packed_rectangle(NULL, ek_format_for(precision), 2, 2), false);
}

/* Legs of two stages and of one, with a wide tile and a narrow one in each row. */
static void steps_take_packed_halves(void **state)
{
    (void)state;
    static const size_t shapes[][2] = {{130, 270}, {270, 260}};
    for (size_t i = 0; i < 2; i++) {
        const size_t entries = shapes[i][0] * shapes[i][1];
        polar_trial t = steps_trial_of(i ? EKILN_BF16 : EKILN_F16, shapes[i][0], shapes[i][1],
                                       3 - i, 3 - (unsigned)i);
        t.context = hopper();
        t.in_place = i;
        double *a = gaussian_input(&t, 1);
        a[7] = NAN;
        run_polar(&t, a);
        for (size_t at = 0; at < entries; at++)
            assert_true(isnan(t.u[at]));
        for (size_t item = 1; item < t.options.batch; item++)
            assert_steps(&t, item, 0.01);
        free_polar(&t);
    }
    assert_took_packed_stages(EKILN_PRECISION_HALF);
}

static void a_first_run_of_steps_only_enqueues(void **state)
{
    (void)state;
    const polar_trial t = steps_trial_of(EKILN_F16, 128, 128, 1, 1);
    cl_context opencl = ekiln_context_opencl(hopper());
    uint16_t zeros[128 * 128] = {0};
    const ekiln_view a =
        EKILN_VIEW_INIT(clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL));
    cl_event gate = clCreateUserEvent(opencl, NULL);
    const ekiln_launch launch = {sizeof launch, new_queue(hopper(), 0), 1, &gate,
                                 NULL,          EKILN_WHOLE_BATCH};
    ekiln_polar *plan = NULL;
    assert_ok(ekiln_polar_create(hopper(), &t.options, &plan));
    assert_ok(ekiln_polar_run(plan, &launch, &a, &a, NULL, NULL));
    assert_true(plan->polar.blas.all_tiles[true].count > 0);
    assert_int_equal(clSetUserEventStatus(gate, CL_COMPLETE), CL_SUCCESS);
    assert_int_equal(clFinish(launch.queue), CL_SUCCESS);
    ekiln_polar_destroy(plan);
    clReleaseEvent(gate);
    clReleaseMemObject(a.buffer);
    clReleaseCommandQueue(launch.queue);
}

static void leave_no_room_to_pack(ekiln_polar *plan)
{
    assert_true(plan->polar.may_pack);
    plan->base.stream.memory_limit =
        ek_polar_workspace(plan) - ek_polar_packed_bytes(&plan->polar, plan->polar.rows) / 2;
}

static void steps_without_room_read_in_place(void **state)
{
    (void)state;
    polar_trial t = steps_trial_of(EKILN_F16, 130, 128, 1, 2);
    t.context = hopper();
    t.adjust = leave_no_room_to_pack;
    run_polar(&t, gaussian_input(&t, 1));
    assert_steps(&t, 0, 0.01);
    free_polar(&t);
}

/* Either layout, after an odd number of legs and an even one. */
static void the_filter_takes_split_products(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        polar_trial t = polar_trial_of(EKILN_F32, i < 2 ? 140 : 100, 70, 1 + i % 2);
        t.context = hopper();
        t.adjust = pack_at_any_size;
        t.options.method = EKILN_POLAR_FILTER;
        t.options.rtol = i == 3 ? 0.05 : EKILN_DEFAULT_RTOL;
        t.options.layout = i % 2 ? EKILN_ROW_MAJOR : EKILN_COLUMN_MAJOR;
        run_polar(&t, gaussian_input(&t, 1));
        assert_ok(t.status);
        for (size_t item = 0; item < t.options.batch; item++)
            assert_polar(&t, item);
        /* Refining would hide a fault, and take more. */
        assert_int_equal(t.report.stages, i == 3 ? 4 : 5);
        free_polar(&t);
    }
    assert_took(ek_structured(ek_row_major(NULL, KG_F32, 2, 2, 2), EK_HERMITIAN), true);
    assert_took_packed_stages(EKILN_PRECISION_SPLIT);
}

static void a_group_takes_many_rotations(void **state)
{
    (void)state;
    polar_trial t = polar_trial_of(EKILN_F32, 3, 3, 101);
    t.context = hopper();
    t.options.rotation = true;
    double *a = gaussian_input(&t, 1);
    for (size_t at = 0; at < (size_t)9 * 101; at++)
        a[at] *= at / 9 % 5 > at % 3;
    assert_all_polar(&t, a);
}

static void a_group_stores_adjacent_matrices_together(void **state)
{
    (void)state;
    static const size_t shapes[][2] = {{3, 3}, {2, 4}, {4, 1}};
    for (size_t i = 0; i < 2 * sizeof shapes / sizeof *shapes; i++) {
        polar_trial t = polar_trial_of(EKILN_F32, shapes[i / 2][0], shapes[i / 2][1], 70);
        t.context = hopper();
        t.is_dense = true;
        t.options.layout = i % 2 ? EKILN_COLUMN_MAJOR : EKILN_ROW_MAJOR;
        assert_all_polar(&t, gaussian_input(&t, i));
    }
}

static int close_contexts(void **state)
{
    ekiln_context_destroy(device.context);
    return close_test_context(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_take_packed_halves),
        cmocka_unit_test(a_first_run_of_steps_only_enqueues),
        cmocka_unit_test(steps_without_room_read_in_place),
        cmocka_unit_test(the_filter_takes_split_products),
        cmocka_unit_test(a_group_takes_many_rotations),
        cmocka_unit_test(a_group_stores_adjacent_matrices_together),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_contexts);
}
