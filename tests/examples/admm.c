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

/* The first block is v v' for the top eigenvector of [[1, 2], [2, 1]], with a trace of 4. */
static void the_solution_is_written(void **state)
{
    (void)state;
    put_text("sdp.txt", "1\n2\n2 -1\n4\n0 1 1 1 1\n0 1 1 2 2\n0 1 2 2 1\n0 2 1 1 2\n"
                        "1 1 1 1 1\n1 1 2 2 1\n1 2 1 1 1\n");
    assert_solves("sdp.txt x.txt", 12);
    const char *const places[] = {"1 1 1 ", "1 1 2 ", "1 2 2 ", "2 1 1 "};
    FILE *file = fopen("x.txt", "r");
    char line[64];
    for (size_t i = 0; i < 4; i++) {
        assert_non_null(fgets(line, sizeof line, file));
        assert_memory_equal(line, places[i], strlen(places[i]));
        assert_at_most(fabs(strtod(line + strlen(places[i]), NULL) - (i < 3 ? 2 : 0)), 0.01);
    }
    assert_null(fgets(line, sizeof line, file));
    fclose(file);
    expect("sdp.txt missing/x.txt", 1, "missing/x.txt");
}

/* No semidefinite matrix has a trace of -1, and nothing bounds the second problem. */
static void divergence_is_called_that(void **state)
{
    (void)state;
    put_text("sdp.txt", "1\n1\n2\n-1\n0 1 1 2 1\n1 1 1 1 1\n1 1 2 2 1\n");
    expect("sdp.txt", 1, "diverged");
    put_text("sdp.txt", "1\n1\n2\n1\n0 1 2 2 1\n1 1 1 1 1\n");
    expect("sdp.txt", 1, "diverged");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sdplib_optima_are_reached),
        cmocka_unit_test(files_are_read_or_the_line_is_named),
        cmocka_unit_test(the_solution_is_written),
        cmocka_unit_test(divergence_is_called_that),
    };
    return !enter_folder(argc, argv) || RUN_ON_DEVICE(tests) || !leave_folder();
}
