/* The inside of ekiln_context. */
#ifndef EK_RUNTIME_CONTEXT_H
#define EK_RUNTIME_CONTEXT_H

#include "src/base/error.h"
#include "src/base/platform.h"
#include "src/cache/directory.h"
#include "src/cache/records.h"
#include "src/runtime/device.h"
#include "src/runtime/tuning.h"

#include <stdatomic.h>

typedef enum ek_verdict {
    EK_UNTESTED,
    EK_PASSED,
    EK_FAILED
} ek_verdict;

enum {
    EK_MOST_LOWERINGS = 16,
    EK_PRODUCT_VERDICTS = 300
};

/* Starts zeroed. Streams point into it, so a profile never changes once it is counted. */
typedef struct ek_limits {
    kg_profile lowered[EK_MOST_LOWERINGS];
    atomic_uint count;
} ek_limits;

struct ekiln_context {
    cl_context opencl;
    ek_device device;
    ek_limits limits;
    uint64_t avoided_features;
    bool no_tuning;
    ek_tuning tuning;
    ek_verdict lane_verdict;
    ek_key lane_verdict_key;
    bool retests; /* it trusts no stored verdict */
    ekiln_log_callback *log;
    void *log_user;
    atomic_uint references;
    ek_cache cache;
    atomic_bool cache_has_failed;
    bool require_cached;
    ekiln_pack **packs;
    size_t pack_count;
    char record[EK_PATH_BYTES]; /* empty if no manifest is being recorded */
    atomic_bool record_has_failed;
    struct ek_trace *trace; /* if not NULL, this is its context, and `opencl` is NULL */

    ek_lock lock; /* over the five fields below */
    struct ek_program *programs;
    struct ek_kernel *spare_kernels; /* that destroyed streams have left */
    struct ek_outcome *outcomes;     /* of the self-tests so far */
    struct ek_pinned *arrays;        /* of ekiln_host_allocate */
    ekiln_context_stats stats;

    /* Those of products, which are looked up at every launch. */
    _Atomic(ek_verdict) verdicts[EK_PRODUCT_VERDICTS];
};

/* ekiln_context_destroy undoes it. */
ekiln_context *ek_context_retain(ekiln_context *context);

/* The device's, within the limits that are known by now. */
const kg_profile *ek_context_profile(const ekiln_context *context);
ek_device ek_device_as_limited(const ekiln_context *context);

/* The cache's key for what `text` and `detail` give with this library, device and driver. */
ek_key ek_context_key(const ekiln_context *context, const char *text, const char *detail);

void ek_context_target(const ekiln_context *context, const char *texts[EK_TARGET_TEXTS]);

/* What the first pack that has the key holds under it, or NULL. */
const void *ek_context_find(const ekiln_context *context, ek_record_kind kind, const ek_key *key,
                            size_t *size);

/* Logs the first failure. */
void ek_context_store(ekiln_context *context, const ek_key *key, const void *payload, size_t size);

ek_verdict ek_recall_verdict(ekiln_context *context, const ek_key *key);
void ek_remember_verdict(ekiln_context *context, const ek_key *key, ek_verdict verdict);
void ek_forget_verdicts(ekiln_context *context);

void ek_log(const ekiln_context *context, ekiln_log_level level, const char *format, ...)
    KG_PRINTF(3, 4);

#endif
