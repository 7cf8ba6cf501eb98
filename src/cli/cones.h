/* A text file that lists the orders of cones, separated by white space. */
#ifndef CLI_CONES_H
#define CLI_CONES_H

#include <stdbool.h>
#include <stddef.h>

/* The caller frees *orders, even after a failure. */
bool load_cone_orders(const char *path, size_t **orders, size_t *count);

#endif
