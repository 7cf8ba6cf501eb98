#include "src/runtime/context.h"

#include "src/base/arguments.h"
#include "src/base/sized.h"
#include "src/cache/pack.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ek_outcome {
    struct ek_outcome *next;
    ek_key key;
    ek_verdict verdict;
} ek_outcome;

ekiln_context *ek_context_retain(ekiln_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

cl_context ekiln_context_opencl(const ekiln_context *context)
{
    return context ? context->opencl : NULL;
}

ekiln_status ekiln_context_describe(const ekiln_context *context, ekiln_device_info *info)
{
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_sized_require(info, sizeof *info, "info"));
    ek_sized_write(info, &context->device.info);
    return EKILN_OK;
}

ekiln_status ekiln_context_get_stats(ekiln_context *context, ekiln_context_stats *stats)
{
    EK_TRY(ek_check_present(context, "context"));
    EK_TRY(ek_sized_require(stats, sizeof *stats, "stats"));
    EK_TRY(ek_claim_drivers());
    ek_lock_acquire(&context->lock);
    ek_sized_write(stats, &context->stats);
    ek_lock_release(&context->lock);
    return EKILN_OK;
}

void ek_context_target(const ekiln_context *context, const char *texts[EK_TARGET_TEXTS])
{
    const ek_device *device = &context->device;
    texts[EK_TARGET_LIBRARY] = EK_VERSION;
    texts[EK_TARGET_DEVICE] = device->info.name;
    texts[EK_TARGET_DRIVER] = device->info.driver;
    texts[EK_TARGET_PLATFORM] = device->info.platform;
    texts[EK_TARGET_DEVICE_VERSION] = device->variant;
    texts[EK_TARGET_PLATFORM_VERSION] = device->versions[1];
}

ekiln_status ekiln_pack_check(const ekiln_pack *pack, const ekiln_context *context)
{
    EK_TRY(ek_check_present(pack, "pack"));
    EK_TRY(ek_check_present(context, "context"));
    const char *target[EK_TARGET_TEXTS];
    ek_context_target(context, target);
    return ek_pack_check(pack, target);
}

ek_key ek_context_key(const ekiln_context *context, const char *text, const char *detail)
{
    const char *texts[2 + EK_TARGET_TEXTS + 1] = {text, detail};
    ek_context_target(context, texts + 2);
    /* A kernel's text is all that the avoided features can change. */
    texts[2 + EK_TARGET_DEVICE_VERSION] = context->device.versions[0];
    return ek_key_of(texts);
}

const void *ek_context_find(const ekiln_context *context, ek_record_kind kind, const ek_key *key,
                            size_t *size)
{
    const void *found = NULL;
    for (size_t i = 0; i < context->pack_count && !found; i++)
        found = ek_pack_find(context->packs[i], kind, key, size);
    return found;
}

void ek_context_store(ekiln_context *context, const ek_key *key, const void *payload, size_t size)
{
    if (!ek_cache_store(&context->cache, key, payload, size) &&
        !atomic_exchange(&context->cache_has_failed, true))
        ek_log(context, EKILN_LOG_WARNING, "cannot write to the cache in %s: %s",
               context->cache.directory, strerror(errno));
}

void ek_log(const ekiln_context *context, ekiln_log_level level, const char *format, ...)
{
    if (!context->log)
        return;
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    context->log(context->log_user, level, message);
}

const kg_profile *ek_context_profile(const ekiln_context *context)
{
    const unsigned count = context->limits.count;
    return count ? &context->limits.lowered[count - 1] : &context->device.profile;
}

ek_device ek_device_as_limited(const ekiln_context *context)
{
    ek_device device = context->device;
    device.profile = *ek_context_profile(context);
    return device;
}

ek_verdict ek_recall_verdict(ekiln_context *context, const ek_key *key)
{
    ek_lock_acquire(&context->lock);
    const ek_outcome *known = context->outcomes;
    while (known && memcmp(&known->key, key, sizeof *key) != 0)
        known = known->next;
    ek_lock_release(&context->lock);
    return known ? known->verdict : EK_UNTESTED;
}

/* Without the memory for that, the test only runs again. */
void ek_remember_verdict(ekiln_context *context, const ek_key *key, ek_verdict verdict)
{
    ek_outcome *added = malloc(sizeof *added);
    if (!added)
        return;
    ek_lock_acquire(&context->lock);
    *added = (ek_outcome){context->outcomes, *key, verdict};
    context->outcomes = added;
    ek_lock_release(&context->lock);
}

void ek_forget_verdicts(ekiln_context *context)
{
    for (size_t i = 0; i < EK_PRODUCT_VERDICTS; i++)
        context->verdicts[i] = EK_UNTESTED;
    while (context->outcomes) {
        ek_outcome *outcome = context->outcomes;
        context->outcomes = outcome->next;
        free(outcome);
    }
}
