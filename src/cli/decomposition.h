/* What the svd and eigh commands share: their files, their buffers and their summary. */
#ifndef CLI_DECOMPOSITION_H
#define CLI_DECOMPOSITION_H

#include "command.h"

enum {
    INPUT,
    VALUES,
    LEFT,  /* U, or the eigenvectors */
    RIGHT, /* Vt */
    ARRAYS
};

typedef struct decomposition {
    command common;
    const char *paths[ARRAYS]; /* NULL for a factor that is not wanted */
    bool symmetric, full;
    double tolerance;
    uint64_t max_sweeps;

    ekiln_dtype dtype;
    size_t rows, columns, batch;
    array arrays[ARRAYS];
    ekiln_view views[ARRAYS];
    ekiln_status *statuses;
} decomposition;

#define DECOMPOSITION_INIT(options)                                                                \
    {                                                                                              \
        COMMAND_INIT, .tolerance = (options).tolerance, .max_sweeps = (options).max_sweeps         \
    }

/* clang-format off */
#define DECOMPOSITION_OPTION_ROWS(d) \
    {"tolerance", "T", "Where Jacobi stops. Default: a few times epsilon.", .number = &(d)->tolerance}, \
    {"max-sweeps", "N", "Where Jacobi gives up. Default: 60.", .count = &(d)->max_sweeps, .least = 1}, \
    COMMAND_OPTION_ROWS(&(d)->common)
/* clang-format on */

/* Like parse_command_line, and checks the names of the outputs. */
int parse_decomposition(int argc, char **argv, const command_line *line, decomposition *d);

/* Opens the device and reads the input, which keeps the file's type. */
bool load_decomposition(decomposition *d);

/* Runs, saves and prints the summary. Returns the exit status. */
int run_decomposition(decomposition *d, ekiln_status (*run)(const ekiln_launch *launch, void *user),
                      void *user, const char *method, uint64_t workspace_bytes);

void close_decomposition(decomposition *d);

#endif
