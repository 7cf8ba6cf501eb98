/* The example solver, whose path is the first argument, against SDPLIB's published optima. */
#include "tests/support/command.h"

static double published_optimum(const char *name)
{
    FILE *table = fopen(data_path("sdplib", "optimal.tsv"), "r");
    assert_non_null(table);
    char line[512];
    double optimum = NAN;
    while (fgets(line, sizeof line, table)) {
        const char *first = strtok(line, "\t");
        if (strcmp(first, name) == 0 && strtok(NULL, "\t") && strtok(NULL, "\t"))
            optimum = strtod(strtok(NULL, "\t"), NULL);
    }
    fclose(table);
    return optimum;
}

static void assert_solves(const char *path, double optimum)
{
    expect(path, 0, "optimal value");
    const char *verdict = strstr(printed, "optimal value");
    printf("%s", verdict);
    assert_at_most(fabs(strtod(verdict + strlen("optimal value"), NULL) / optimum - 1), 1e-3);
}

static void sdplib_optima_are_reached(void **state)
{
    (void)state;
    const char *names[] = {"truss1", "truss4", "theta1", "theta2",
                           "mcp100", "truss8", "maxG11", "maxG32"};
    for (size_t i = 0; i < (test_device.is_gpu ? 8 : 5); i++) {
        char file[64];
        snprintf(file, sizeof file, "%s.dat-s", names[i]);
        const double optimum = published_optimum(names[i]);
        assert_solves(data_path("sdplib", file), optimum);
    }
}

static void files_are_read_or_the_line_is_named(void **state)
{
    (void)state;
    /* The largest eigenvalue of [[1, 2], [2, 1]], beside a diagonal block that is worth less. */
    const char *head = "\xef\xbb\xbf\"a comment\r\n* another\r\n1 =mDIM\r\n2 =nBLOCK\r\n(2, -1) = "
                       "bLOCKsTRUCT\r\n{+1.0}\r\n";
    const char *tails[][2] = {
        {"0 1 1 1 1\n0 1 2 1 2\n0 1 2 2 1\n0 2 1 1 2\n\n1 1 1 1 1\n1 1 2 2 1\n1 2 1 1 1", NULL},
        {"0 1 3 1 1\n", "line 7: expected a row"},
        {"0 1 1 1\n", "expected a value"},
        {"0 1 1 1 1\n", "depend"}};
    for (size_t i = 0; i < sizeof tails / sizeof *tails; i++) {
        char text[512];
        snprintf(text, sizeof text, "%s%s", head, tails[i][0]);
        put_text("sdp.txt", text);
        if (tails[i][1])
            expect("sdp.txt", 1, tails[i][1]);
        else
            assert_solves("sdp.txt", 3);
    }
    put_text("sdp.txt", "1 mDIM\n1 nBLOCK\n2 bLOCKsTRUCT\n1\n0 1 1 2 2\n1 1 1 1 1\n1 1 2 2 1\n");
    assert_solves("sdp.txt", 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sdplib_optima_are_reached),
        cmocka_unit_test(files_are_read_or_the_line_is_named),
    };
    return !enter_folder(argc, argv) || RUN_ON_DEVICE(tests) || !leave_folder();
}
