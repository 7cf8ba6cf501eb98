/* Every precision on every engine that the device has, and the way down when one fails. */
#include "src/blas/packed.h"
#include "src/blas/self_test.h"
#include "tests/support/profiles.h"

static void filter_on_each_precision(ekiln_context *context, ekiln_engine engine)
{
    static const double rtols[] = {2e-3, 1e-5, 1e-5, 1e-11};
    size_t served = 0;
    for (ekiln_precision precision = EKILN_PRECISION_HALF; precision <= EKILN_PRECISION_DOUBLE;
         precision++) {
        const ek_product_kernel *kernel = filter_kernel(context, engine, precision, false);
        if (!kernel)
            continue;
        ek_stream stream;
        const ek_product like = ek_mirrored_like(ek_format_for(precision), 1);
        assert_ok(ek_stream_create(&stream, context, UINT64_MAX));
        assert_ok(ek_self_test_product(&(ek_blas){&stream}, &like, (ek_choice){kernel}));
        ek_stream_destroy(&stream);

        /* A GPU needs a larger order to give each group several tiles. */
        const size_t orders[] = {67, test_device.is_gpu ? 2503 : 530};
        for (size_t i = 0; i < 2; i++) {
            psd_trial t =
                new_trial(orders[i], precision == EKILN_PRECISION_DOUBLE ? EKILN_F64 : EKILN_F32,
                          rtols[precision - EKILN_PRECISION_HALF]);
            t.context = context;
            t.options.engine = engine;
            t.options.precision = precision;
            assert_projects(&t, gaussian_matrix(orders[i], precision));
            assert_int_equal(t.report.engine, engine);
            assert_int_equal(t.report.precision, t.options.precision);
        }
        served++;
    }
    if (context != test_context)
        ekiln_context_destroy(context);
    if (served == 0)
        skip();
}

static void tiled_serves_every_precision(void **state)
{
    (void)state;
    filter_on_each_precision(test_context, EKILN_ENGINE_TILED);
}

static void clblast_serves_single_and_double(void **state)
{
    (void)state;
    filter_on_each_precision(test_context, EKILN_ENGINE_CLBLAST);
}

static void matrix_units_serve_their_precisions(void **state)
{
    (void)state;
    filter_on_each_precision(test_context, EKILN_ENGINE_MATRIX_UNITS);
}

static void matrix_units_serve_as_on_older_cards(void **state)
{
    (void)state;
    ekiln_context *context = context_without(EKILN_FEATURE_WARPGROUP_UNITS);
    if (context->device.profile.nvidia_sm > 80) {
        context->device.profile = *kg_profile_named("nvidia-sm80");
    }
    filter_on_each_precision(context, EKILN_ENGINE_MATRIX_UNITS);
}

static void a_gpu_with_small_groups_is_served(void **state)
{
    (void)state;
    psd_trial t = new_trial(200, EKILN_F32, 1e-4);
    t.context = context_without(EKILN_FEATURE_MATRIX_UNITS);
    t.context->device.profile.max_group_size = 64;
    t.context->device.profile.is_cpu = false;
    t.options.engine = EKILN_ENGINE_TILED;
    assert_projects(&t, gaussian_matrix(200, 1));
    ekiln_context_destroy(t.context);
}

static void count_warnings(void *user, ekiln_log_level level, const char *message)
{
    *(int *)user +=
        level == EKILN_LOG_WARNING && strstr(message, "matrix-units engine failed its self-test");
}

static void an_engine_that_does_not_build_is_passed_over(void **state)
{
    (void)state;
    skip_without_f64();
    if (test_device.has_matrix_units)
        skip();
    int warnings = 0;
    psd_trial t = new_trial(100, EKILN_F64, 1e-9);
    t.context = context_without(0);
    t.context->log = count_warnings;
    t.context->log_user = &warnings;
    /* Only the product in f64 then holds PTX. */
    t.context->device.profile.units[KG_F64] = kg_profile_named("nvidia-sm80")->units[KG_F64];
    assert_ptr_equal(filter_kernel(t.context, EKILN_ENGINE_AUTO, EKILN_PRECISION_DOUBLE, true),
                     &EK_PACKED_FMA);
    assert_null(filter_kernel(t.context, EKILN_ENGINE_MATRIX_UNITS, EKILN_PRECISION_DOUBLE, true));
    assert_int_equal(warnings, 1);
    ekiln_context_destroy(t.context);
}

static void a_forced_engine_that_is_missing_is_an_error(void **state)
{
    (void)state;
    psd_trial t = new_trial(100, EKILN_F32, 1e-3);
    ekiln_context *context = context_without(EKILN_FEATURE_MATRIX_UNITS);
    ekiln_psd *plan = NULL;
    t.options.engine = EKILN_ENGINE_MATRIX_UNITS;
    assert_refused(ekiln_psd_create(context, &t.options, &plan), EKILN_UNSUPPORTED, "matrix-units");
    t.options.engine = EKILN_ENGINE_CLBLAST;
    t.options.precision = EKILN_PRECISION_HALF;
    assert_refused(ekiln_psd_create(context, &t.options, &plan), EKILN_UNSUPPORTED, "clblast");
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiled_serves_every_precision),
        cmocka_unit_test(clblast_serves_single_and_double),
        cmocka_unit_test(matrix_units_serve_their_precisions),
        cmocka_unit_test(matrix_units_serve_as_on_older_cards),
        cmocka_unit_test(a_gpu_with_small_groups_is_served),
        cmocka_unit_test(an_engine_that_does_not_build_is_passed_over),
        cmocka_unit_test(a_forced_engine_that_is_missing_is_an_error),
    };
    return RUN_ON_DEVICE(tests);
}
