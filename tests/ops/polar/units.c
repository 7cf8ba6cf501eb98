/* The polar decomposition on an emulated Hopper, whose symmetric products leave out tiles. */
#include "src/blas/packed.h"
#include "src/ops/polar/plan.h"
#include "tests/kernelgen/emulation.h"
#include "tests/ops/polar/trial.h"

static emulation device;
static kg_costs costs;

/* With costs by which packing pays at any size. */
static ekiln_context *hopper(void)
{
    if (device.context)
        return device.context;
    begin_emulation(&device, "nvidia-sm90", FAITHFUL);
    kg_profile *profile = &device.context->device.profile;
    costs = *profile->costs;
    costs.bandwidth = INFINITY;
    costs.launch = 0;
    profile->costs = &costs;
    profile->compute_units = 1;
    return device.context;
}

static void assert_took_lower_tiles(kg_type type, bool splits)
{
    ek_stream stream = {.context = device.context};
    const ek_matrix m = ek_structured(ek_row_major(NULL, type, 2, 2, 2), EK_HERMITIAN);
    assert_int_equal(*ek_verdict_of(&(ek_blas){&stream, .splits = splits},
                                    &(ek_product){1, m, m, 0, m}, &EK_PACKED_WGMMA),
                     EK_PASSED);
    assert_int_equal(device.warnings, 0);
}

static void steps_take_packed_halves(void **state)
{
    (void)state;
    polar_trial t = steps_trial_of(EKILN_F16, 130, 270, 2, 3);
    t.context = hopper();
    run_polar(&t, gaussian_input(&t, 1));
    assert_steps(&t, 0, 0.01);
    assert_steps(&t, 1, 0.01);
    free_polar(&t);
    assert_took_lower_tiles(KG_F16, false);
}

static void split_at_any_size(ekiln_polar *plan)
{
    plan->may_split = true;
}

static void the_filter_takes_split_products(void **state)
{
    (void)state;
    polar_trial t = polar_trial_of(EKILN_F32, 140, 70, 1);
    t.context = hopper();
    t.adjust = split_at_any_size;
    t.options.method = EKILN_POLAR_FILTER;
    t.options.layout = EKILN_COLUMN_MAJOR;
    assert_all_polar(&t, gaussian_input(&t, 1));
    assert_took_lower_tiles(KG_F32, true);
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
        cmocka_unit_test(the_filter_takes_split_products),
        cmocka_unit_test(a_group_takes_many_rotations),
        cmocka_unit_test(a_group_stores_adjacent_matrices_together),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_contexts);
}
