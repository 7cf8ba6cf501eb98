#include "src/cache/pack.h"

#include "src/base/arguments.h"
#include "src/base/sized.h"

#include <stdlib.h>
#include <string.h>

ekiln_pack *ek_pack_retain(ekiln_pack *pack)
{
    atomic_fetch_add(&pack->references, 1);
    return pack;
}

void ekiln_pack_destroy(ekiln_pack *pack)
{
    if (!pack || atomic_fetch_sub(&pack->references, 1) > 1)
        return;
    ek_manifest_free(&pack->manifest);
    kg_source_free(&pack->text);
    free(pack->records.bytes);
    free(pack->name);
    free(pack);
}

ekiln_pack *ek_pack_begin(const char *name)
{
    ekiln_pack *pack = calloc(1, sizeof *pack);
    if (pack && (pack->name = strdup(name)))
        return ek_pack_retain(pack);
    free(pack);
    return NULL;
}

ekiln_status ek_pack_close_manifest(ekiln_pack *pack)
{
    if (pack->manifest.count == 0)
        return EK_FAIL(EKILN_FILE_ERROR,
                       "%s: there is no job in it, such as \"psd f32 order=1000\"", pack->name);
    ek_manifest_print(&pack->text, &pack->manifest);
    if (pack->text.failed)
        return EK_FAIL_HOST_MEMORY();
    if (pack->records.size == 0) {
        ek_records_add(&pack->records, EK_RECORD_MANIFEST, NULL, pack->text.text,
                       pack->text.length);
        ek_records_seal(&pack->records);
    }
    return EKILN_OK;
}

ekiln_status ek_pack_end(ekiln_pack *made, ekiln_status status, ekiln_pack **pack)
{
    if (status == EKILN_OK && made->records.failed)
        status = EK_FAIL_HOST_MEMORY();
    if (status == EKILN_OK)
        *pack = made;
    else
        ekiln_pack_destroy(made);
    return status;
}

const void *ek_pack_find(const ekiln_pack *pack, ek_record_kind kind, const ek_key *key,
                         size_t *size)
{
    /* A key depends on its target, so no other target has it. */
    for (ek_record record = {0}; ek_next_record(&pack->records, &record);)
        if (record.kind == kind && memcmp(record.body, key, sizeof *key) == 0) {
            *size = record.size - sizeof *key;
            return record.body + sizeof *key;
        }
    return NULL;
}

static const char *avoided_in(const char *device_version)
{
    const char *list = strstr(device_version, EK_WITHOUT " ");
    return list ? list + strlen(EK_WITHOUT " ") : "";
}

static ekiln_target_info describe(const ekiln_pack *pack, const ek_record *target)
{
    ekiln_target_info info = {sizeof info, ek_target_text(target, EK_TARGET_LIBRARY),
                              ek_target_text(target, EK_TARGET_DEVICE),
                              ek_target_text(target, EK_TARGET_DRIVER),
                              ek_target_text(target, EK_TARGET_PLATFORM)};
    info.avoided = avoided_in(ek_target_text(target, EK_TARGET_DEVICE_VERSION));
    for (ek_record entry = *target; ek_next_entry(&pack->records, &entry);) {
        info.jobs += entry.kind == EK_RECORD_JOB;
        info.programs += entry.kind == EK_RECORD_PROGRAM;
        info.verdicts += entry.kind == EK_RECORD_VERDICT;
        info.tuned |= entry.kind == EK_RECORD_TUNING;
    }
    return info;
}

static bool is_target(const ek_record *record, const char *const target[EK_TARGET_TEXTS])
{
    size_t same = 0;
    while (same < EK_TARGET_TEXTS && strcmp(ek_target_text(record, same), target[same]) == 0)
        same++;
    return same == EK_TARGET_TEXTS;
}

bool ek_pack_has_target(const ekiln_pack *pack, const char *const target[EK_TARGET_TEXTS])
{
    for (ek_record record = {0}; ek_next_target(&pack->records, &record);)
        if (is_target(&record, target))
            return true;
    return false;
}

ekiln_status ek_pack_check(const ekiln_pack *pack, const char *const target[EK_TARGET_TEXTS])
{
    const char *avoided = avoided_in(target[EK_TARGET_DEVICE_VERSION]);
    ek_explain("%s was not built for %s%s%s with driver %s and Eigenkiln %s", pack->name,
               target[EK_TARGET_DEVICE], *avoided ? ", avoiding " : "", avoided,
               target[EK_TARGET_DRIVER], target[EK_TARGET_LIBRARY]);
    for (ek_record record = {0}; ek_next_target(&pack->records, &record);) {
        const bool same = is_target(&record, target);
        const ekiln_target_info info = describe(pack, &record);
        if (same && info.jobs >= pack->manifest.count)
            return EKILN_OK;
        if (same)
            return EK_FAIL(EKILN_NOT_CACHED, "%s has only %zu of its %zu jobs built for %s",
                           pack->name, info.jobs, pack->manifest.count, info.device);
        if (strcmp(info.device, target[EK_TARGET_DEVICE]) != 0)
            continue;
        if (strcmp(info.avoided, avoided) != 0)
            ek_explain("%s; it was built avoiding %s", ekiln_last_error(),
                       *info.avoided ? info.avoided : "nothing");
        else
            ek_explain("%s; it is stale, from driver %s and Eigenkiln %s", ekiln_last_error(),
                       info.driver, info.library);
    }
    return EKILN_NOT_CACHED;
}

ekiln_status ekiln_pack_describe(const ekiln_pack *pack, ekiln_pack_info *info)
{
    EK_TRY(ek_check_present(pack, "pack"));
    EK_TRY(ek_sized_require(info, sizeof *info, "info"));
    ekiln_pack_info ours = {sizeof ours, pack->records.bytes, pack->records.size, pack->text.text,
                            pack->manifest.count};
    for (ek_record target = {0}; ek_next_target(&pack->records, &target);)
        ours.targets++;
    ek_sized_write(info, &ours);
    return EKILN_OK;
}

ekiln_status ekiln_pack_describe_target(const ekiln_pack *pack, size_t index,
                                        ekiln_target_info *info)
{
    EK_TRY(ek_check_present(pack, "pack"));
    EK_TRY(ek_sized_require(info, sizeof *info, "info"));
    ek_record target = {0};
    for (size_t i = 0; i <= index; i++)
        if (!ek_next_target(&pack->records, &target))
            return EK_FAIL(EKILN_INVALID_ARGUMENT, "`index` is %zu, and the pack has %zu targets",
                           index, i);
    const ekiln_target_info ours = describe(pack, &target);
    ek_sized_write(info, &ours);
    return EKILN_OK;
}
