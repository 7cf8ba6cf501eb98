/* The inside of ekiln_pack. */
#ifndef EK_CACHE_PACK_H
#define EK_CACHE_PACK_H

#include "src/cache/manifest.h"
#include "src/cache/records.h"

#include <eigenkiln/pack.h>
#include <stdatomic.h>

struct ekiln_pack {
    atomic_uint references;
    char *name;
    ek_manifest manifest;
    kg_source text; /* of the manifest */
    ek_records records;
};

/* ekiln_pack_destroy undoes it. */
ekiln_pack *ek_pack_retain(ekiln_pack *pack);

/* A pack with no jobs and no records, or NULL. */
ekiln_pack *ek_pack_begin(const char *name);

/* Writes the manifest's text, which becomes the first record if there is none. */
ekiln_status ek_pack_close_manifest(ekiln_pack *pack);

/* Hands the pack over, or destroys it if `status` or its records tell of a failure. */
ekiln_status ek_pack_end(ekiln_pack *made, ekiln_status status, ekiln_pack **pack);

/* Adds the targets of the sources, each once, with the first entry under each key, but no tuning
 * that lacks the kernels of some job. Unless `library` is NULL, only that version's. */
void ek_records_merge(ek_records *merged, const ek_records *sources, size_t count,
                      const char *library);

/* What follows the key, or NULL. */
const void *ek_pack_find(const ekiln_pack *pack, ek_record_kind kind, const ek_key *key,
                         size_t *size);

bool ek_pack_has_target(const ekiln_pack *pack, const char *const target[EK_TARGET_TEXTS]);

/* As ekiln_pack_check. */
ekiln_status ek_pack_check(const ekiln_pack *pack, const char *const target[EK_TARGET_TEXTS]);

#endif
