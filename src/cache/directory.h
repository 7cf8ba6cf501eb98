/* The cache folder: a file for each key, and the least recently used go first. */
#ifndef EK_CACHE_DIRECTORY_H
#define EK_CACHE_DIRECTORY_H

#include "src/base/platform.h"
#include "src/cache/entry.h"

#include <eigenkiln/cache.h>

typedef struct ek_cache {
    char directory[EK_PATH_BYTES]; /* empty if there is no cache */
    uint64_t limit;
} ek_cache;

/* Applies the defaults that cache.h lists. It touches no file. */
ekiln_status ek_cache_locate(const char *directory, ek_cache *cache);

/* The payload, which the caller frees, or NULL if it is absent or damaged. */
void *ek_cache_load(const ek_cache *cache, const ek_key *key, size_t *size);

/* False, with the cause in errno, if a cache that is on could not take it. */
bool ek_cache_store(const ek_cache *cache, const ek_key *key, const void *payload, size_t size);

void ek_cache_remove(const ek_cache *cache, const ek_key *key);

/* The same for entries that no compiler could make again, which are never evicted. Storing no bytes
 * removes one. */
void *ek_cache_load_pinned(const ek_cache *cache, const ek_key *key, size_t *size);
bool ek_cache_store_pinned(const ek_cache *cache, const ek_key *key, const void *payload,
                           size_t size);

#endif
