/* Exit statuses, and everything that goes to standard error. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <eigenkiln/eigenkiln.h>

enum {
    EXIT_USAGE = 2,
    EXIT_MISSED = 3
};

void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the cause, and has the value false. */
#define FAIL(...) (note(__VA_ARGS__), false)

/* Prints the library's cause unless the status is EKILN_OK. */
bool succeeded(ekiln_status status);

/* Both show a line of progress if standard error is a terminal. With `user`, a bool, true, the log
 * also prints the library's decisions. */
ekiln_log_callback show_log;
ekiln_progress_callback show_progress;

/* For long work: a bar, which what the library logs does not replace. */
ekiln_progress_callback show_bar;

void clear_progress(void);

#endif
