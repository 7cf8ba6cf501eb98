/* The application's side of a test: its context, queues and buffers, and the results it expects. */
#ifndef TEST_APPLICATION_H
#define TEST_APPLICATION_H

#include "tests/embedding/operations.h"
#include "tests/support/fixture.h"

#define assert_cl(call) assert_int_equal((call), CL_SUCCESS)

typedef struct application {
    cl_command_queue queue;
    cl_mem buffers[ARRAYS];
    arrays data;
} application;

/* With the default options, so that the tests share one kernel cache. */
ekiln_context *open_cached_context(void);

/* A queue on the context's device, and buffers that hold what fill_arrays gives. */
application *open_application(ekiln_context *context, cl_command_queue_properties properties);
void close_application(application *app);

/* The same input each time, and outputs of zeros. */
void fill_arrays(arrays *data);

/* Both wait. They assert nothing, so any thread may call them. */
bool reset_buffers(application *app);
bool read_buffers(application *app);

/* The arrays after a plain run on a new plan, whose accuracy the operation's own tests check. The
 * caller frees them. */
arrays *expected_arrays(const operation *op, ekiln_context *context);

/* To the bit. */
bool same_arrays(const arrays *a, const arrays *b);

#define assert_same_arrays(op, a, b)                                                               \
    do {                                                                                           \
        if (!same_arrays((a), (b)))                                                                \
            fail_msg("%s gave another result", (op)->name);                                        \
    } while (0)

#endif
