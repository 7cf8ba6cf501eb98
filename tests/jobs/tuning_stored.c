/* A tuning's way through the cache and packs. */
#include "src/blas/strided.h"
#include "src/cache/pack.h"
#include "src/runtime/stored_tuning.h"
#include "tests/jobs/folder.h"
#include "tests/jobs/jobs.h"

#include <eigenkiln/symm.h>
#include <eigenkiln/tune.h>

static const ek_tuning DEFAULTS = {0};
static const ek_tuning SLOW = {"filter f32 single fma megaflops=2\n"};
static const ek_tuning FAST = {"filter f32 single fma megaflops=4\n"};

static void store_bytes(const void *bytes, size_t size)
{
    ekiln_context *context = context_in_folder((ekiln_context_options){0});
    const ek_key key = ek_tuning_key(context);
    assert_true(ek_cache_store_pinned(&context->cache, &key, bytes, size));
    ekiln_context_destroy(context);
}

static void store(const ek_tuning *tuning)
{
    store_bytes(tuning->text, strlen(tuning->text));
}

static bool gets(ekiln_context_options options, const ek_tuning *wanted)
{
    ekiln_context *context = context_in_folder(options);
    const bool same = ek_tunings_agree(&context->tuning, wanted);
    assert_int_equal(context->stats.tuned, ek_is_tuned(&context->tuning));
    ekiln_context_destroy(context);
    return same;
}

static void a_tuning_belongs_to_one_device_and_driver(void **state)
{
    (void)state;
    store(&SLOW);
    assert_true(gets((ekiln_context_options){0}, &SLOW));
    assert_true(gets((ekiln_context_options){.no_tuning = true}, &DEFAULTS));
    assert_true(gets((ekiln_context_options){.no_cache = true}, &DEFAULTS));
    assert_true(gets((ekiln_context_options){.avoided_features = EKILN_FEATURE_F64}, &DEFAULTS));
    for (int driver = 0; driver < 2; driver++) {
        ekiln_context *other = context_in_folder((ekiln_context_options){0});
        *(driver ? other->device.info.driver : other->device.info.name) = '?';
        const ek_tuning found = ek_tuning_find(other);
        assert_false(ek_is_tuned(&found));
        ekiln_context_destroy(other);
    }
}

static void a_malformed_tuning_is_left_unused(void **state)
{
    (void)state;
    static const char *const malformed[] = {"name=value", "name\n",  "=value\n",
                                            "name=\n",    "a=b=c\n", "\1\2\3"};
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++) {
        store_bytes(malformed[i], strlen(malformed[i]));
        assert_true(gets((ekiln_context_options){0}, &DEFAULTS));
        assert_non_null(strstr(warning, "malformed"));
    }
}

static void eviction_spares_a_tuning(void **state)
{
    (void)state;
    store(&SLOW);
    ekiln_context *context = context_in_folder((ekiln_context_options){.cache_limit = 3000});
    for (unsigned char i = 0; i < 5; i++)
        ek_context_store(context, &(ek_key){{i}}, (char[1000]){0}, 1000);
    ekiln_cache_info info = EKILN_CACHE_INFO_INIT;
    assert_ok(ekiln_cache_describe(folder, &info));
    assert_true(info.entries == 3 && info.bytes <= 3000);
    assert_true(gets((ekiln_context_options){0}, &SLOW));
    for (int again = 0; again < 2; again++)
        assert_ok(ekiln_tune_reset(context));
    assert_true(gets((ekiln_context_options){0}, &DEFAULTS));
    ekiln_context_destroy(context);
}

/* Destroys the jobs. The tuning is stored after the context was made, as ekiln_tune would. */
static ekiln_pack *built_with(const ek_tuning *tuning, ekiln_pack *jobs, const char *driver)
{
    ekiln_context *context =
        context_in_folder((ekiln_context_options){.packs = &jobs, .pack_count = 1});
    store(tuning);
    if (driver)
        snprintf(context->device.info.driver, sizeof context->device.info.driver, "%s", driver);
    ekiln_pack *built = NULL;
    assert_ok(ekiln_prebuild(context, jobs, NULL, &built));
    assert_ok(ekiln_tune_reset(context));
    ekiln_context_destroy(context);
    ekiln_pack_destroy(jobs);
    return built;
}

static bool merging_gives(ekiln_pack *first, ekiln_pack *second, const ek_tuning *wanted)
{
    ekiln_pack *merged = NULL;
    assert_ok(ekiln_pack_merge((ekiln_pack *[]){first, second}, 2, &merged));
    const bool same = gets((ekiln_context_options){.packs = &merged, .pack_count = 1}, wanted);
    ekiln_pack_destroy(merged);
    return same;
}

static void packs_keep_a_tuning_that_serves_all_their_jobs(void **state)
{
    (void)state;
    static const char one[] = "hadamard f32 length=4", other[] = "hadamard f32 length=8";
    ekiln_pack *packs[] = {
        built_with(&DEFAULTS, jobs_of(one), "older"), built_with(&SLOW, jobs_of(one), NULL),
        built_with(&SLOW, jobs_of(other), NULL), built_with(&FAST, jobs_of(other), NULL),
        built_with(&DEFAULTS, jobs_of(one), NULL)};
    assert_true(target_of(packs[1], 0).tuned && !target_of(packs[4], 0).tuned);
    assert_true(merging_gives(packs[0], packs[1], &SLOW));
    assert_true(merging_gives(packs[1], packs[2], &SLOW));
    assert_true(merging_gives(packs[4], packs[1], &SLOW));
    assert_true(merging_gives(packs[3], packs[2], &FAST));
    assert_true(merging_gives(packs[1], packs[3], &DEFAULTS));
    assert_true(merging_gives(packs[2], packs[4], &DEFAULTS));

    /* Packs for this device come before the cache, whose tuning they have no kernels for. */
    store(&FAST);
    assert_true(gets((ekiln_context_options){.packs = packs, .pack_count = 1}, &FAST));
    assert_true(gets((ekiln_context_options){.packs = packs, .pack_count = 3}, &SLOW));
    assert_true(gets((ekiln_context_options){.packs = packs + 4, .pack_count = 1}, &DEFAULTS));
    assert_true(gets((ekiln_context_options){.packs = packs + 2, .pack_count = 2}, &DEFAULTS));
    assert_non_null(strstr(warning, "not built with one tuning"));

    packs[1] = built_with(&FAST, packs[1], NULL);
    assert_true(gets((ekiln_context_options){.packs = packs + 1, .pack_count = 1}, &FAST));
    for (size_t i = 0; i < sizeof packs / sizeof(ekiln_pack *); i++)
        ekiln_pack_destroy(packs[i]);
}

/* Of a matrix of ones by itself. */
static ekiln_status square_ones(ekiln_context_options sealed)
{
    enum {
        ORDER = 40
    };
    float a[ORDER * ORDER], c[ORDER * ORDER];
    for (size_t i = 0; i < sizeof a / sizeof *a; i++)
        a[i] = 1;
    ekiln_context *context = context_in_folder(sealed);
    ekiln_symm_options options = EKILN_SYMM_OPTIONS_INIT;
    options.rows = options.columns = ORDER;
    ekiln_symm *plan = NULL;
    assert_ok(ekiln_symm_create(context, &options, &plan));
    const ekiln_status status =
        ekiln_symm_run_host(plan, NULL, 1, a, ORDER, a, ORDER, 0, c, ORDER, NULL);
    for (size_t i = 0; i < sizeof c / sizeof *c && status == EKILN_OK; i++)
        assert_true(c[i] == ORDER);
    ekiln_symm_destroy(plan);
    ekiln_context_destroy(context);
    return status;
}

static void a_pack_runs_tuned_and_untuned(void **state)
{
    (void)state;
    ek_tuning tuning = {0};
    for (size_t i = 0; i < EK_TILE_CLASSES; i++) {
        char name[EK_TUNING_WORDS];
        ek_name_tile_class(name, KG_F32, i);
        ek_tune_choice(&tuning, name, (ek_choice){&EK_STRIDED_FMA, EK_SMALL_TILE});
    }
    ekiln_pack *pack = built_with(&tuning, jobs_of("symm f32 rows=40 columns=40"), NULL);
    ekiln_context_options sealed = {
        .no_cache = true, .require_cached = true, .packs = &pack, .pack_count = 1};
    assert_true(gets(sealed, &tuning));
    assert_ok(square_ones(sealed));
    sealed.no_tuning = true;
    assert_ok(square_ones(sealed));
    ekiln_pack_destroy(pack);
}

static bool cancel_at(void *user, const char *step, double done)
{
    assert_true(*step && done >= 0 && done < 1);
    return --*(int *)user > 0;
}

static void tuning_in_part_keeps_the_rest_and_a_cancelled_one_stores_nothing(void **state)
{
    (void)state;
    store(&SLOW);
    ekiln_context *context = context_in_folder((ekiln_context_options){0});
    ekiln_tune_options options = {sizeof options, "half engine", NULL, cancel_at, &(int){3}};
    assert_status(ekiln_tune(context, &options), EKILN_CANCELLED);
    assert_true(gets((ekiln_context_options){0}, &SLOW));
    options.progress = NULL;
    assert_ok(ekiln_tune(context, &options));
    assert_true(ek_tunings_agree(&context->tuning, &SLOW));

    const ek_tuning found = ek_tuning_find(context);
    assert_non_null(strstr(found.text, "filter f32 half fma megaflops="));
    assert_non_null(strstr(found.text, SLOW.text));
    context->require_cached = true;
    assert_refused(ekiln_tune(context, NULL), EKILN_UNSUPPORTED, "require_cached");
    assert_refused(ekiln_tune(NULL, NULL), EKILN_INVALID_ARGUMENT, "`context`");
    ekiln_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(a_tuning_belongs_to_one_device_and_driver),
        TEST_IN_FOLDER(a_malformed_tuning_is_left_unused),
        TEST_IN_FOLDER(eviction_spares_a_tuning),
        TEST_IN_FOLDER(packs_keep_a_tuning_that_serves_all_their_jobs),
        TEST_IN_FOLDER(a_pack_runs_tuned_and_untuned),
        TEST_IN_FOLDER(tuning_in_part_keeps_the_rest_and_a_cancelled_one_stores_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
