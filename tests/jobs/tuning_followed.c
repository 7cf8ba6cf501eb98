/* What plans do with a tuning, whichever it is. */
#include "src/blas/engine.h"
#include "src/blas/general.h"
#include "src/blas/self_test.h"
#include "src/cache/pack.h"
#include "src/jobs/rehearse.h"
#include "src/jobs/sweep.h"
#include "tests/jobs/jobs.h"
#include "tests/support/profiles.h"

static unsigned draw(uint64_t *seed, size_t below)
{
    return (unsigned)(uniform(seed) * (double)below);
}

static size_t draw_size(uint64_t *seed, size_t most)
{
    return 1 + draw(seed, 1 + draw(seed, 1 + draw(seed, most)));
}

static ek_survey *survey_of(const kg_profile *profile)
{
    return ek_survey_create(&(ek_device){{.has_f64 = profile->has_f64}, *profile});
}

static void the_leader_and_its_speed_replace_the_defaults(void **state)
{
    (void)state;
    ek_survey *survey = survey_of(kg_profile_named("nvidia-sm90"));
    ekiln_context *context = &survey->context;
    const double guess = ek_method_speed(context, EK_MMA, KG_DOUBLE);
    context->tuning.rungs[KG_DOUBLE] = (ek_rung_tuning){1 + EK_TILED, .megaflops[EK_TILED] = 7};
    assert_int_equal(ek_method_expected(context, EKILN_ENGINE_AUTO, 99, KG_DOUBLE), EK_TILED);
    assert_int_equal(ek_method_expected(context, EKILN_ENGINE_MATRIX_UNITS, 99, KG_DOUBLE), EK_MMA);
    assert_true(ek_method_speed(context, EK_TILED, KG_DOUBLE) == 7e6);
    assert_true(ek_method_speed(context, EK_MMA, KG_DOUBLE) == guess);

    /* The first has no such rung, and a prebuild cannot hold the second. */
    for (size_t i = 0; i < 2; i++) {
        context->tuning.rungs[KG_DOUBLE].leader = 1 + (i ? EK_CLBLAST : EK_WGMMA);
        assert_int_equal(ek_method_expected(context, EKILN_ENGINE_AUTO, 99, KG_DOUBLE), EK_MMA);
    }
    ek_survey_destroy(survey);
}

static void only_the_tuned_class_changes_its_tile(void **state)
{
    (void)state;
    ek_survey *survey = survey_of(kg_profile_named("nvidia-sm90"));
    ek_stream stream;
    assert_ok(ek_stream_create(&stream, &survey->context, 0));
    const ek_general large = {KG_ELEMENT_F64, 4096, 4096, 4096, 1};
    survey->context.tuning.tiles[KG_ELEMENT_F64][ek_tile_class(stream.profile, &large)] =
        (ek_tile_tuning){1 + EK_SMALL_TILE, false};
    for (size_t depth = 64; depth <= 4096; depth *= 64) {
        ek_multiply_general(&stream, &(ek_gemm){true, 4096, 4096, depth, 1, .alpha = 1});
        const kg_general_spec *spec = survey->calls[survey->count - 1].spec;
        assert_int_equal(spec->on_matrix_units, depth == 64);
        assert_int_equal(spec->tile.rows, depth == 64 ? 64 : 32);
    }
    ek_stream_destroy(&stream);
    ek_survey_destroy(survey);
}

static ek_tuning random_tuning(uint64_t *seed)
{
    ek_tuning tuning = {0};
    for (ek_rung_tuning *rung = tuning.rungs; rung < tuning.rungs + KG_STORAGES; rung++) {
        rung->leader = draw(seed, EK_METHODS + 1);
        for (size_t i = 0; i < EK_BLOCK_CLASSES; i++)
            rung->geometries[i] = draw(seed, KG_TILED_GEOMETRIES);
    }
    for (size_t element = 0; element < KG_ELEMENTS; element++)
        for (size_t i = 0; i < EK_TILE_CLASSES; i++)
            if (draw(seed, 3) == 0)
                tuning.tiles[element][i] =
                    (ek_tile_tuning){1 + draw(seed, EK_SQUARE_TILES), draw(seed, 2)};
    return tuning;
}

static void launch_products(ek_survey *survey, uint64_t *seed)
{
    ek_stream stream;
    assert_ok(ek_stream_create(&stream, &survey->context, UINT64_MAX));
    const bool f64 = stream.profile->has_f64;
    ek_multiplier multiplier = {&stream, 128 + draw_size(seed, 5000), 1};
    const ek_method method =
        ek_method_expected(stream.context, EKILN_ENGINE_AUTO, multiplier.order, KG_DOUBLE);
    if (f64)
        ek_multiply(&multiplier, &(ek_product){method, KG_DOUBLE, .batch = draw_size(seed, 300)});
    ek_multiply_general(&stream, &(ek_gemm){f64, draw_size(seed, 9000), draw_size(seed, 9000),
                                            draw_size(seed, 2000), 1, .alpha = 1});
    assert_ok(stream.status);
    ek_stream_destroy(&stream);
}

static void a_prebuild_covers_any_tuning(void **state)
{
    (void)state;
    ekiln_pack *pack =
        jobs_of("psd f64 order=1000\nsymm f16 rows=1..5000 columns=1..5000 batch=99");
    uint64_t seed = 1;
    for (const kg_profile *profile = KG_PROFILES; profile->name; profile++) {
        ek_survey *survey = survey_of(profile);
        const ek_tuning tunings[2] = {random_tuning(&seed)};
        for (size_t i = 0; i < 2; i++)
            assert_ok(ek_sweep_tuned(survey, &pack->manifest.jobs[i], tunings, 2));
        const size_t swept = survey->count;
        for (int i = 0; i < 400; i++) {
            survey->context.tuning = tunings[i % 2];
            launch_products(survey, &seed);
            const ekiln_symm_options symm = {sizeof symm, draw_size(&seed, 5000),
                                             draw_size(&seed, 5000), draw_size(&seed, 99),
                                             EKILN_F16};
            assert_ok(ek_rehearse(survey, &(ek_job){EK_JOB_SYMM, {.symm = symm}}));
        }
        assert_int_equal(survey->count, swept);
        ek_survey_destroy(survey);
    }
    ekiln_pack_destroy(pack);
}

/* Tuning checks each geometry on its own device, but no test has these GPUs. */
static void a_gpus_geometries_are_right(void **state)
{
    (void)state;
    ekiln_context *context = small_gpu_context(0, 0);
    context->device.profile.local_bytes = test_device.is_gpu ? 48 * 1024 : 96 * 1024;
    ek_stream stream;
    assert_ok(ek_stream_create(&stream, context, UINT64_MAX));
    const size_t rungs = size_from_environment("EIGENKILN_TEST_ROUNDS", 1) > 1 ? 2 : 1;
    for (unsigned geometry = 1; geometry < KG_TILED_GEOMETRIES; geometry++)
        for (size_t i = 0; i < rungs; i++) {
            const kg_storage storage =
                (geometry + i) % 2 && test_device.has_f64 ? KG_DOUBLE : KG_SINGLE;
            context->tuning.rungs[storage] = (ek_rung_tuning){0, {geometry, geometry, geometry}};
            assert_ok(ek_self_test(&stream, EK_TILED, storage));
        }
    assert_true(programs_in(context) >= KG_TILED_GEOMETRIES);
    ek_stream_destroy(&stream);
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_leader_and_its_speed_replace_the_defaults),
        cmocka_unit_test(only_the_tuned_class_changes_its_tile),
        cmocka_unit_test(a_prebuild_covers_any_tuning),
        cmocka_unit_test(a_gpus_geometries_are_right),
    };
    return RUN_ON_DEVICE(tests);
}
