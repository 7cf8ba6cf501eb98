/* Stands between the library and its allocations and OpenCL calls, through the linker's --wrap. It
 * counts what is held, and can make a call fail. It serves one thread. */
#ifndef TEST_INJECTOR_H
#define TEST_INJECTOR_H

#include <stdbool.h>

typedef enum resource {
    HOST_BLOCKS,
    CONTEXTS,
    QUEUES,
    BUFFERS,
    PROGRAMS,
    KERNELS,
    EVENTS,
    MAPPINGS,
    RESOURCES
} resource;

typedef struct holdings {
    long count[RESOURCES];
} holdings;

holdings held_now(void);

/* The name of a resource whose count is no longer this one, or NULL. */
const char *changed_since(const holdings *before);

/* Forgets which calls have failed. With `every_call`, each call of a trial will fail in turn.
 * Without it, calls that share their whole stack, as those of a loop do, fail once in all. */
void start_faults(bool every_call);

/* The first call from now that has not had its turn fails. */
void arm_fault(void);

/* Returns the function that failed, or NULL if every call has had its turn. */
const char *disarm_fault(void);

void print_fault_stack(void);

#endif
