/* The example of low-rank approximation, whose path is the first argument. */
#include "tests/support/command.h"

static void each_rank_gets_its_error(void **state)
{
    (void)state;
    /* The values are 12, 4 and 3, so the errors are 5/13 and 3/13. */
    put_text("in.mtx",
             "%%MatrixMarket matrix coordinate real general\n4 3 3\n1 2 4\n2 1 -12\n4 3 3\n");
    expect("in.mtx", 0, "1.200000e+01    3.846154e-01  3.846154e-01");
    assert_non_null(strstr(printed, "4.000000e+00    2.307692e-01  2.307692e-01"));
    expect("missing.mtx", 1, "missing.mtx");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_rank_gets_its_error)};
    return RUN_IN_FOLDER(tests, argc, argv);
}
