/* What the long public calls share: choosing their parts by name, and telling of their progress. */
#ifndef EK_JOBS_SELECTION_H
#define EK_JOBS_SELECTION_H

#include "src/base/error.h"

/* Whether `name` has every word of `only` and none of `skip`, in any letter case. Either may be
 * NULL. */
bool ek_is_selected(const char *name, const char *only, const char *skip);

/* The refusal of words that select nothing. `part` is what they name. */
ekiln_status ek_nothing_selected(const char *part, const char *only, const char *skip);

/* `progress` may be NULL. */
ekiln_status ek_tell_progress(ekiln_progress_callback *progress, void *user, const char *step,
                              double done);

#endif
