/* Every variant and tile on seeded shapes, offsets and strides. */
#include "src/blas/strided.h"
#include "tests/ops/symm/products.h"
#include "tests/support/profiles.h"

/* From `least` on. Half are multiples of 32, where tiles are whole. */
static size_t draw_size(uint64_t *seed, size_t least, size_t most)
{
    const size_t size = least + below(seed, most - least + 1);
    return below(seed, 2) && size / 32 * 32 >= least ? size / 32 * 32 : size;
}

static void sweep(ekiln_context *context, ekiln_symm_variant variant, ekiln_dtype dtype,
                  size_t least, size_t most)
{
    if (dtype == EKILN_F64 && !test_device.has_f64)
        return;
    uint64_t seed = 1 + variant + 8 * (dtype + 4 * most);
    for (size_t round = 0; round < size_from_environment("EIGENKILN_PRODUCTS", 24); round++) {
        symm_trial p = {EKILN_SYMM_OPTIONS_INIT};
        p.options.dtype = dtype;
        p.options.variant = variant;
        p.options.batch = 1 + below(&seed, most > 32 ? 2 : 40);
        const size_t order = draw_size(&seed, least, most);
        draw_product(&p, order, draw_size(&seed, least, most), &seed);
        const ekiln_symm_variant ran = run_and_check(context, &p);
        assert_true(variant == EKILN_SYMM_AUTO ? ran != variant : ran == variant);
    }
}

static void the_default_serves_every_shape(void **state)
{
    (void)state;
    sweep(test_context, EKILN_SYMM_AUTO, EKILN_F32, 1, 12);
    sweep(test_context, EKILN_SYMM_AUTO, EKILN_F32, 1, 160);
}

/* A CPU compiles slowly, so there each variant takes only some of the types. */
static void so_does_each_variant(void **state)
{
    (void)state;
    const struct {
        ekiln_symm_variant variant;
        unsigned types_on_a_cpu;
        size_t least, most;
    } sweeps[] = {{EKILN_SYMM_TILED, 15, 33, 160},
                  {EKILN_SYMM_TILED, 1 << EKILN_F64, 1, 32},
                  {EKILN_SYMM_THIN, 1 << EKILN_F32, 1, 160},
                  {EKILN_SYMM_SUB_GROUP, 1 << EKILN_F64, 17, 40},
                  {EKILN_SYMM_SUB_GROUP, 1 << EKILN_F16, 3, 4},
                  {EKILN_SYMM_PLAIN, 1 << EKILN_F32 | 1 << EKILN_BF16, 1, 40}};
    for (size_t i = 0; i < sizeof sweeps / sizeof *sweeps; i++)
        for (ekiln_dtype dtype = EKILN_F32; dtype <= EKILN_BF16; dtype++)
            if (test_device.is_gpu || sweeps[i].types_on_a_cpu >> dtype & 1)
                sweep(test_context, sweeps[i].variant, dtype, sweeps[i].least, sweeps[i].most);
}

/* The number of compute units steers a product to each size of tile. */
static void sweep_tiles(ekiln_context *context, ekiln_symm_variant variant, ekiln_dtype dtype)
{
    static const struct {
        ek_tile_size size;
        unsigned units;
        size_t order, other, batch;
    } cases[] = {{EK_LARGE_TILE, 5, 248, 384, 1},
                 {EK_DEEP_MEDIUM_TILE, 9, 168, 130, 1},
                 {EK_MEDIUM_TILE, 1, 100, 70, 2},
                 {EK_DEEP_SMALL_TILE, 99, 200, 36, 1},
                 {EK_SMALL_TILE, 99, 72, 33, 2}};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (size_t round = 0; round < size_from_environment("EIGENKILN_PRODUCTS", 24) / 4;
             round++) {
            context->device.profile.compute_units = cases[i].units;
            const ek_product like = product_like(KG_F32, cases[i].order, cases[i].other,
                                                 cases[i].order, cases[i].batch);
            assert_int_equal(EK_STRIDED_FMA.usual_variant(&context->device.profile, &like),
                             cases[i].size);
            symm_trial p = {EKILN_SYMM_OPTIONS_INIT};
            p.options.dtype = dtype;
            p.options.variant = variant;
            p.options.batch = cases[i].batch;
            draw_product(&p, cases[i].order, cases[i].other, &seed);
            assert_int_equal(run_and_check(context, &p), variant);
        }
}

static void a_small_gpu_is_served(void **state)
{
    (void)state;
    ekiln_context *context = small_gpu_context(32, 0);
    sweep_tiles(context, EKILN_SYMM_TILED, EKILN_F32);
    sweep(context, EKILN_SYMM_THIN, EKILN_F32, 1, 200);
    sweep(context, EKILN_SYMM_THIN, EKILN_F64, 1, 200);
    sweep(context, EKILN_SYMM_TILED, EKILN_F32, 1, 32);
    sweep(context, EKILN_SYMM_TILED, EKILN_F64, 1, 32);
    sweep(context, EKILN_SYMM_AUTO, EKILN_F32, 5, 8);
    ekiln_context_destroy(context);
}

static void groups_of_one_item_take_the_plain_variant(void **state)
{
    (void)state;
    ekiln_context *context = small_gpu_context(0, 0);
    context->device.profile.max_group_size = 1;
    uint64_t seed = 1;
    symm_trial p = {EKILN_SYMM_OPTIONS_INIT};
    draw_product(&p, 50, 40, &seed);
    assert_int_equal(run_and_check(context, &p), EKILN_SYMM_PLAIN);
    ekiln_symm *plan = NULL;
    p.options.variant = EKILN_SYMM_TILED;
    assert_refused(ekiln_symm_create(context, &p.options, &plan), EKILN_UNSUPPORTED, "tiled");
    ekiln_context_destroy(context);
}

static void sweep_matrix_units(unsigned most_sm)
{
    if (!test_device.has_matrix_units)
        skip();
    ekiln_context *context = context_without(0);
    if (context->device.profile.nvidia_sm > most_sm) {
        context->device.profile = *kg_profile_named("nvidia-sm80");
        sweep_tiles(context, EKILN_SYMM_MATRIX_UNITS, EKILN_F64);
    } else {
        for (ekiln_dtype dtype = EKILN_F32; dtype <= EKILN_BF16; dtype++)
            sweep_tiles(context, EKILN_SYMM_MATRIX_UNITS, dtype);
    }
    ekiln_context_destroy(context);
}

static void matrix_units_serve_every_tile(void **state)
{
    (void)state;
    sweep_matrix_units(UINT32_MAX);
}

static void matrix_units_serve_as_on_older_cards(void **state)
{
    (void)state;
    sweep_matrix_units(80);
}

static void matrix_units_that_fail_are_passed_over(void **state)
{
    (void)state;
    skip_without_f64(); /* which the units for f32 sum in */
    if (test_device.has_matrix_units)
        skip();
    ekiln_context *context = context_without(0);
    const kg_profile *hopper = kg_profile_named("nvidia-sm90");
    context->device.profile.units[KG_F64] = hopper->units[KG_F64];
    context->device.profile.costs = hopper->costs;
    uint64_t seed = 1;
    symm_trial p = {EKILN_SYMM_OPTIONS_INIT};
    draw_product(&p, 50, 40, &seed);
    assert_int_equal(run_and_check(context, &p), EKILN_SYMM_TILED);
    ekiln_symm *plan = NULL;
    p.options.variant = EKILN_SYMM_MATRIX_UNITS;
    assert_refused(ekiln_symm_create(context, &p.options, &plan), EKILN_UNSUPPORTED, "self-test");
    ek_forget_verdicts(context);
    assert_ok(ekiln_symm_create(context, &p.options, &plan));
    assert_refused(ekiln_symm_prepare(plan), EKILN_UNSUPPORTED, "self-test");
    ekiln_symm_destroy(plan);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_serves_every_shape),
        cmocka_unit_test(so_does_each_variant),
        cmocka_unit_test(a_small_gpu_is_served),
        cmocka_unit_test(groups_of_one_item_take_the_plain_variant),
        cmocka_unit_test(matrix_units_serve_every_tile),
        cmocka_unit_test(matrix_units_serve_as_on_older_cards),
        cmocka_unit_test(matrix_units_that_fail_are_passed_over),
    };
    cmocka_set_test_filter(getenv("EIGENKILN_TEST_ONLY"));
    return RUN_ON_DEVICE(tests);
}
