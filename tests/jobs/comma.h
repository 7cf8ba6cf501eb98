/* A locale named "comma", with a decimal comma. It is made here, because few machines have one. */
#ifndef TEST_COMMA_H
#define TEST_COMMA_H

#include "tests/support/fixture.h"

#include <locale.h>

#define LOCALE_FOLDER "locale-XXXXXX"

/* False if this system cannot make it. Commands inherit the way to it. */
static inline bool enter_comma_locale(char *folder)
{
    char line[256];
    const char *made = mkdtemp(folder);
    assert_non_null(made);
    snprintf(line, sizeof line,
             "printf 'LC_NUMERIC\\ndecimal_point \",\"\\nthousands_sep \".\"\\ngrouping 3\\n"
             "END LC_NUMERIC\\n' | localedef --quiet -c %s/comma",
             made);
    /* Its status also tells of the categories that are left out. */
    return system(line) != -1 && setenv("LOCPATH", folder, 1) == 0 &&
           setlocale(LC_NUMERIC, "comma");
}

static inline void remove_locale(const char *folder)
{
    char line[256];
    snprintf(line, sizeof line, "rm -r %s", folder);
    assert_int_equal(system(line), 0);
}

#endif
