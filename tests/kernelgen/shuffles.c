/* The self-test of a vendor's shuffles, and the way down when it fails. */
#include "src/runtime/lane_test.h"
#include "tests/kernelgen/operations.h"

#include <eigenkiln/pack.h>

/* On Intel's CPU runtime these are real. */
static void sound_shuffles_pass_at_every_width(void **state)
{
    (void)state;
    for (unsigned lanes = 8; lanes <= 64; lanes *= 2) {
        ekiln_context *context = small_gpu_context(lanes, 0);
        context->device.profile.vendor = KG_INTEL;
        assert_ok(ek_self_test_lanes(context));
        assert_int_equal(context->lane_verdict, EK_PASSED);
        assert_int_equal(context->device.profile.lanes, lanes);
        ekiln_context_destroy(context);
    }
}

static void shuffles_that_do_not_build_are_done_without(void **state)
{
    (void)state;
    if (test_context->device.profile.vendor == KG_AMD)
        skip();
    kg_profile *profile = emulated_profile();
    profile->emulated = false;
    assert_ok(ek_self_test_lanes(device.context));
    assert_int_equal(profile->lanes, 0);
    assert_int_equal(count_warnings(NULL), 1);
    assert_non_null(strstr(device.last_warning, "the shuffles failed their self-test"));
    decompose(14, 11, EKILN_SVD_JACOBI);
}

/* Of the failure above. A pack's programs were chosen by it, so its users must take it over. */
static void a_pack_keeps_the_verdict(void **state)
{
    (void)state;
    if (test_context->device.profile.vendor == KG_AMD)
        skip();
    emulated_profile();
    static const char job[] = "symm f32 rows=4 columns=4 variant=plain";
    ekiln_pack *jobs = NULL;
    ekiln_pack *pack = NULL;
    assert_ok(ekiln_pack_open_memory(job, sizeof job - 1, "jobs", &jobs));
    assert_ok(ekiln_prebuild(device.context, jobs, NULL, &pack));

    ekiln_context_options options = EKILN_CONTEXT_OPTIONS_INIT;
    options.no_cache = options.require_cached = true;
    options.packs = &pack;
    options.pack_count = 1;
    ekiln_context *context = NULL;
    assert_ok(ekiln_context_create(&options, &context));
    context->device.profile = *kg_profile_named("amd-gfx942");
    assert_ok(ek_self_test_lanes(context));
    assert_int_equal(context->device.profile.lanes, 0);
    assert_string_equal(ekiln_last_error(), "they did when the pack was built");
    ekiln_context_destroy(context);
    ekiln_pack_destroy(pack);
    ekiln_pack_destroy(jobs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_shuffles_pass_at_every_width),
        EMULATED_TEST(shuffles_that_do_not_build_are_done_without),
        EMULATED_TEST(a_pack_keeps_the_verdict),
    };
    choose_profile("amd-gfx942", FAITHFUL);
    return cmocka_run_group_tests(tests, open_test_context, close_emulation);
}
