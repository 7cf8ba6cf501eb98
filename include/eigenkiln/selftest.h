/* Checking every operation on the device at hand, in each type and on each engine that it has.
 *
 * Each row solves a problem on the device, and the host judges the result. The self-tests of matrix
 * units run again, whatever packs and the cache say of them, and one that fails withdraws the
 * cache's pass. */
#ifndef EIGENKILN_SELFTEST_H
#define EIGENKILN_SELFTEST_H

#include <eigenkiln/eigenkiln.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library fills it, and it lasts until the callback returns. Later releases may change which
 * rows there are. */
typedef struct ekiln_selftest_row {
    size_t size;
    const char *operation;
    ekiln_dtype dtype;
    const char *method;  /* words such as "split matrix-units wgmma" */
    const char *shape;   /* such as "256 x 16 x 16" */
    ekiln_status status; /* EKILN_OK for a pass, and EKILN_MISSED for an error past the limit */
    const char *cause;   /* empty for a pass */
    double error, limit; /* relative; NaN if there was no result */
    double time_ms;      /* the median run, without compiling or transfers; NaN likewise */
} ekiln_selftest_row;

typedef void ekiln_selftest_callback(void *user, const ekiln_selftest_row *row);

typedef struct ekiln_selftest_options {
    size_t size;
    /* Words with spaces or commas between them, or NULL. A row runs if its operation, type and
     * method have every word of `only` and none of `skip`. */
    const char *only, *skip;
    size_t repeat; /* timed runs after the first, from 1 to 1000 */
    ekiln_progress_callback *progress;
    void *progress_user;
    ekiln_selftest_callback *report; /* told each row as it ends */
    void *report_user;
} ekiln_selftest_options;

#define EKILN_SELFTEST_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(ekiln_selftest_options), NULL, NULL, 3, NULL, NULL, NULL, NULL                      \
    }

/* The operations, as rows and manifests name them, from 0 on. NULL after the last. */
EKILN_API const char *ekiln_operation_name(size_t index);

/* A row that fails does not stop the others, and makes the status EKILN_MISSED. Words that leave no
 * row are EKILN_INVALID_ARGUMENT. `options` may be NULL, and other threads may use the context
 * meanwhile. */
EKILN_API ekiln_status ekiln_selftest(ekiln_context *context,
                                      const ekiln_selftest_options *options);

#ifdef __cplusplus
}
#endif

#endif
