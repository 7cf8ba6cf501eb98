/* `eigenkiln selftest` and `eigenkiln tune`. */
#include "tests/support/command.h"

#include <unistd.h>

static void assert_printed(const char *text)
{
    if (!strstr(printed, text))
        fail_msg("\"%s\" is not in:\n%s", text, printed);
}

/* Each way of judging has a row here. The others only compile more. */
static void selftest_passes_and_describes_the_device(void **state)
{
    (void)state;
    expect("selftest --dtype f32 --repeat 1 --skip clblast,half,split,double,exact,blocked,thin", 0,
           "rows passed");
    static const char *const wanted[] = {"Driver:",      "Platform:",   "not tuned",
                                         "single tiled", "cones",       "bidiagonal",
                                         "tridiagonal",  "butterflies", "sub-group"};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        assert_printed(wanted[i]);
    assert_printed(ekiln_version());
    assert_null(strstr(printed, "FAILED"));

    expect("selftest --only hadamard --engine tiled --dtype f32 --json", 0, "\"passed\": true}\n");
    assert_printed(
        "\"rows\": [{\"operation\": \"hadamard\", \"dtype\": \"f32\", \"method\": \"tiled\"");
    assert_printed("\"profile\": \"");
    expect("devices", 0, "profile ");
}

static void children_compile_for_the_selftest(void **state)
{
    (void)state;
    expect("selftest --only plain,f32 --jobs 2 --cache-dir fresh --json", 0,
           "\"programs_compiled\": 0, \"programs_loaded\": 1");
    expect("cache clear --cache-dir fresh", 0, "0 entries");
    assert_int_equal(rmdir("fresh"), 0);
}

static void selftest_fails_if_any_row_does(void **state)
{
    (void)state;
    expect("selftest --only symm,f32 --skip matrix-units --no-cache --require-cached", 1,
           "0 of 4 rows passed");
    assert_printed("compiling is ruled out");
    expect("selftest --only plain --no-cache --require-cached --json", 1, "\"error\": null");
    assert_printed("\"passed\": false}\n");
    expect("selftest --only qr", 1, "no row on this device has all the words of \"qr\"");
    expect("selftest --repeat 0", 2, "at least 1");
    expect("selftest now", 2, "Usage");
}

static void tune_stores_what_a_pack_picks_up(void **state)
{
    (void)state;
    put_text("jobs.txt", "hadamard f32 length=4");
    expect("tune --only 'single engine' --skip clblast --no-cache --json", 0, "\"stored\": false}");
    assert_printed("\"contest\": \"filter f32 single engine\"");
    expect("tune --dtype f32 --only small --skip deep --all --cache-dir tuned", 0,
           "The tuning is in tuned");
    assert_printed("filter f32 single tile small");
    assert_printed("general f32 small many shallow");
    assert_null(strstr(printed, "FAILED"));
    expect("tune --only 'single engine' --skip clblast --cache-dir tuned", 0, "chosen");

    expect("prebuild jobs.txt -o own.bin --cache-dir tuned", 0, "programs, tuned");
    expect("selftest --only plain,f32 --cache-dir tuned --json", 0, "\"tuned\": true");
    expect("selftest --only plain,f32 --cache-dir tuned --no-tuning", 0, "not tuned");
    expect("tune --reset --cache-dir tuned", 0, "now has the defaults");
    put_text("more.txt", "hadamard f32 length=8");
    expect("prebuild more.txt -o new.bin --cache-dir tuned --json", 0, "\"tuned\": false");
    expect("prebuild --merge-only own.bin new.bin", 0, "left out the tuning of own.bin");
    expect("prebuild own.bin new.bin -o all.bin --cache-dir tuned", 0, "2 of 2 jobs");
    expect("cache clear --cache-dir tuned", 0, "0 entries");
    assert_int_equal(rmdir("tuned"), 0);
}

static void tune_refuses_before_it_measures(void **state)
{
    (void)state;
    expect("tune --only qr", 1, "no contest on this device");
    expect("tune --cache-dir /dev/null/cache", 1, "/dev/null/cache");
    expect("tune --reset --only engine", 2, "takes no --only");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selftest_passes_and_describes_the_device),
        cmocka_unit_test(children_compile_for_the_selftest),
        cmocka_unit_test(selftest_fails_if_any_row_does),
        cmocka_unit_test(tune_stores_what_a_pack_picks_up),
        cmocka_unit_test(tune_refuses_before_it_measures),
    };
    return RUN_IN_FOLDER(tests, argc, argv);
}
