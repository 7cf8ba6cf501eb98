/* What the commands that multiply share: C = alpha * product + beta * C on files. */
#ifndef CLI_PRODUCT_H
#define CLI_PRODUCT_H

#include "product_operands.h"
#include "range.h"

#include <math.h>

/* It is the first field of a command's own struct. */
typedef struct product_command {
    command common;
    operands files;
    double alpha, beta;
    ekiln_status (*multiply)(struct product_command *p, const ekiln_launch *launch,
                             const ekiln_view *views);

    extent *addends; /* of each C, before the run */
    ekiln_status *statuses;
    cl_mem buffers[OPERANDS];
    bool is_saved;
} product_command;

/* clang-format off */
#define PRODUCT_INIT(function) {.common = COMMAND_INIT, .alpha = 1, .beta = NAN, .multiply = (function)}

#define PRODUCT_OPTION_ROWS(p) \
    {"alpha", "X", "Multiplies the product. Default: 1.", .number = &(p)->alpha, .least = -INFINITY}, \
    {"beta", "Y", "Multiplies the matrix of --c.", .number = &(p)->beta, .least = -INFINITY}, \
    {"c", "FILE", "A matrix to add to the product.", .text = &(p)->files.paths[C]}, \
    COMMAND_OPTION_ROWS(&(p)->common)
/* clang-format on */

/* Returns PROCEED, or the exit status. */
int parse_product(int argc, char **argv, const command_line *line, product_command *p);

/* Opens the device and reads the files. Close it even after a failure. */
bool open_product(product_command *p);
void close_product(product_command *p);

/* Multiplies, and saves the result. Returns the exit status. */
int compute_product(product_command *p);

/* If the result was saved. It names the kernel under `key`. An engine of AUTO had nothing to do. */
void print_product(const product_command *p, const char *key, const char *kernel,
                   ekiln_engine engine, uint64_t workspace_bytes);

#endif
