/* When a warm start tries the cheap way again. One hard input must not slow all later runs, and a
 * series of them must not pay for a failed attempt each. */
#ifndef EK_OPS_PSD_BACKOFF_H
#define EK_OPS_PSD_BACKOFF_H

#include <stdbool.h>

/* Starts zeroed, and again whenever the cheap way has worked. */
typedef struct ek_backoff {
    unsigned runs, tries;
} ek_backoff;

/* Counts a run. True after 4 of them, then after 8 more, 16, and every 32. */
static inline bool ek_backoff_is_due(ek_backoff *backoff)
{
    if (++backoff->runs < 4U << backoff->tries)
        return false;
    *backoff = (ek_backoff){0, backoff->tries + (backoff->tries < 3)};
    return true;
}

/* For a method that may need a few runs to get going. Starts zeroed. */
typedef struct ek_retry {
    unsigned failures;
    ek_backoff backoff;
} ek_retry;

static inline bool ek_retry_is_due(ek_retry *retry)
{
    return retry->failures < 3 || ek_backoff_is_due(&retry->backoff);
}

static inline void ek_retry_note(ek_retry *retry, bool worked)
{
    *retry = worked ? (ek_retry){0} : (ek_retry){retry->failures + 1, retry->backoff};
}

#endif
