/* Stands between the adapter and Eigenkiln, whose functions a program's own take the place of. */
#ifndef EIGENKILN_SCS_TESTS_MOCK_H
#define EIGENKILN_SCS_TESTS_MOCK_H

#include <eigenkiln/psd.h>
#include <stdatomic.h>

typedef struct mock_state {
    bool no_device, is_gpu, lacks_f64;
    int failing_run; /* counted from 1 */
    ekiln_status failure;
    size_t spoiled; /* how many entries that run overwrites */

    atomic_int opened, contexts, plans, resets, runs, following_runs;
} mock_state;

extern mock_state mock;

#endif
