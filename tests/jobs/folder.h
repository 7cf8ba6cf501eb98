/* A cache of a test's own, and contexts on it. */
#ifndef TEST_FOLDER_H
#define TEST_FOLDER_H

#include "src/runtime/context.h"
#include "tests/support/fixture.h"

#include <unistd.h>

static char folder[32];
static char warning[4096]; /* the last, of the newest context */

static inline int make_folder(void **state)
{
    (void)state;
    return !mkdtemp(strcpy(folder, "tuning-XXXXXX"));
}

static inline int remove_folder(void **state)
{
    (void)state;
    return ekiln_cache_clear(folder) != EKILN_OK || rmdir(folder) != 0;
}

#define TEST_IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

static inline void keep_warning(void *user, ekiln_log_level level, const char *message)
{
    (void)user;
    if (level == EKILN_LOG_WARNING)
        snprintf(warning, sizeof warning, "%s", message);
}

static inline ekiln_context *context_in_folder(ekiln_context_options options)
{
    ekiln_context *context = NULL;
    options.size = sizeof options;
    options.cache_directory = folder;
    options.cache_limit = options.cache_limit ? options.cache_limit : UINT64_MAX;
    options.log = keep_warning;
    *warning = 0;
    assert_ok(ekiln_context_create(&options, &context));
    return context;
}

#endif
