/* Measuring which engines and tiles are fastest on the device at hand.
 *
 * Each choice is a contest, in which a candidate replaces the default only if it is right and
 * clearly faster. The winners and the measured speeds are the tuning. It is stored in the cache for
 * this library, device, driver and set of avoided features, and is never evicted.
 *
 * A context takes its tuning when it is created: from its packs if any was built for it, and else
 * from the cache. Tuning may change the last bits of results, and never their tolerances. */
#ifndef EIGENKILN_TUNE_H
#define EIGENKILN_TUNE_H

#include <eigenkiln/eigenkiln.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library fills it, and it lasts until the callback returns. Later releases may change which
 * contests and candidates there are. */
typedef struct ekiln_tune_row {
    size_t size;
    const char *contest; /* words such as "filter f32 single engine" */
    const char *candidate;
    bool is_default;
    bool chosen;
    ekiln_status status; /* not EKILN_OK if it did not build, did not run or was wrong */
    const char *cause;   /* empty if the status is EKILN_OK */
    /* Geometric means over the contest's sizes, or NaN after a failure. The speedup is the
     * default's time over this one's. */
    double time_ms, speedup;
} ekiln_tune_row;

typedef void ekiln_tune_callback(void *user, const ekiln_tune_row *row);

typedef struct ekiln_tune_options {
    size_t size;
    /* Words with spaces or commas between them, or NULL. A contest is held if its name has every
     * word of `only` and none of `skip`, and the others keep their stored outcomes. `skip` also
     * leaves out candidates other than the default. */
    const char *only, *skip;
    ekiln_progress_callback *progress; /* nothing is stored if it cancels */
    void *progress_user;
    ekiln_tune_callback *report; /* told each candidate as its contest ends, the default first */
    void *report_user;
} ekiln_tune_options;

#define EKILN_TUNE_OPTIONS_INIT                                                                    \
    {                                                                                              \
        sizeof(ekiln_tune_options), NULL, NULL, NULL, NULL, NULL, NULL                             \
    }

/* The device should be otherwise idle. This context keeps the tuning that it has, and if it has no
 * cache, the outcome is only reported. A cache that cannot be written is EKILN_FILE_ERROR, and
 * words that leave no contest are EKILN_INVALID_ARGUMENT. `options` may be NULL. */
EKILN_API ekiln_status ekiln_tune(ekiln_context *context, const ekiln_tune_options *options);

/* Removes from the cache what ekiln_tune stored for such a context, if anything. */
EKILN_API ekiln_status ekiln_tune_reset(const ekiln_context *context);

#ifdef __cplusplus
}
#endif

#endif
