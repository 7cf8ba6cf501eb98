/* Making one pack of several. */
#include "src/base/arguments.h"
#include "src/cache/pack.h"

#include <stdlib.h>
#include <string.h>

static bool are_same(const ek_record *a, const ek_record *b)
{
    return a->size == b->size && memcmp(a->body, b->body, a->size) == 0;
}

/* `found` starts zeroed, and moves on to each such target in turn. */
static bool find_target(const ek_records *records, const ek_record *wanted, ek_record *found)
{
    while (ek_next_target(records, found))
        if (are_same(found, wanted))
            return true;
    return false;
}

/* The target is the last one of `merged`, and its entries start at this byte. */
static void add_entry(ek_records *merged, size_t start, const ek_record *entry)
{
    if (merged->failed)
        return;
    for (ek_record known = {.body = merged->bytes + start}; ek_next_record(merged, &known);)
        if (known.kind == entry->kind && memcmp(known.body, entry->body, sizeof(ek_key)) == 0)
            return;
    ek_records_add(merged, entry->kind, NULL, entry->body, entry->size);
}

static bool holds(const ek_records *records, const ek_record *target, const ek_record *wanted)
{
    for (ek_record same = {0}; find_target(records, target, &same);)
        for (ek_record entry = same; ek_next_entry(records, &entry);)
            if (entry.kind == wanted->kind && are_same(&entry, wanted))
                return true;
    return false;
}

static bool built_with(const ek_record *job, const ek_record *tuning, const ek_record *target,
                       const ek_records *sources, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (holds(&sources[i], target, tuning) && holds(&sources[i], target, job))
            return true;
    return false;
}

/* Every pack has the kernels of the defaults, but only of its own tuning beside them. */
static bool serves_every_job(const ek_record *tuning, const ek_record *target,
                             const ek_records *sources, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (holds(&sources[i], target, tuning))
            continue;
        for (ek_record same = {0}; find_target(&sources[i], target, &same);)
            for (ek_record entry = same; ek_next_entry(&sources[i], &entry);)
                if (entry.kind == EK_RECORD_JOB &&
                    !built_with(&entry, tuning, target, sources, count))
                    return false;
    }
    return true;
}

static void add_target(ek_records *merged, const ek_record *target, const ek_records *sources,
                       size_t count)
{
    ek_records_add(merged, EK_RECORD_TARGET, NULL, target->body, target->size);
    const size_t start = merged->size;
    for (size_t i = 0; i < count; i++)
        for (ek_record same = {0}; find_target(&sources[i], target, &same);)
            for (ek_record entry = same; ek_next_entry(&sources[i], &entry);)
                if (entry.kind != EK_RECORD_TUNING ||
                    serves_every_job(&entry, target, sources, count))
                    add_entry(merged, start, &entry);
}

void ek_records_merge(ek_records *merged, const ek_records *sources, size_t count,
                      const char *library)
{
    for (size_t i = 0; i < count; i++)
        for (ek_record target = {0}; ek_next_target(&sources[i], &target);)
            if ((!library || strcmp(ek_target_text(&target, EK_TARGET_LIBRARY), library) == 0) &&
                !find_target(merged, &target, &(ek_record){0}))
                add_target(merged, &target, sources, count);
    ek_records_seal(merged);
}

static ekiln_status fill(ekiln_pack *merged, ekiln_pack *const *packs, size_t count,
                         ek_records *sources)
{
    for (size_t i = 0; i < count; i++) {
        EK_TRY(ek_check_present(packs[i], "packs[i]"));
        const ek_manifest *manifest = &packs[i]->manifest;
        for (const ek_listed_job *job = manifest->jobs; job < manifest->jobs + manifest->count;
             job++)
            EK_TRY(ek_manifest_add(&merged->manifest, job->text, job->origin));
        sources[i] = packs[i]->records;
    }
    EK_TRY(ek_pack_close_manifest(merged));
    ek_records_merge(&merged->records, sources, count, NULL);
    return EKILN_OK;
}

ekiln_status ekiln_pack_merge(ekiln_pack *const *packs, size_t count, ekiln_pack **merged)
{
    EK_TRY(ek_check_present(merged, "merged"));
    *merged = NULL;
    EK_TRY(ek_check_present(packs, "packs"));
    EK_TRY(ek_check_range("count", count, 1, INT32_MAX));
    ekiln_pack *made = ek_pack_begin(count == 1 && *packs ? (*packs)->name : "the merged pack");
    ek_records *sources = calloc(count, sizeof *sources);
    const ekiln_status status =
        made && sources ? fill(made, packs, count, sources) : EK_FAIL_HOST_MEMORY();
    free(sources);
    return ek_pack_end(made, status, merged);
}
