/* Matrices of the kinds that users bring, at any order. Each is seeded, and is a full array of
 * doubles that the caller frees. */
#ifndef TEST_WORKLOADS_H
#define TEST_WORKLOADS_H

#include <stddef.h>

typedef struct workload_kind {
    const char *name;
    double *(*make)(size_t order);
} workload_kind;

enum {
    WORKLOAD_KINDS = 4
};

extern const workload_kind WORKLOADS[WORKLOAD_KINDS];

#endif
