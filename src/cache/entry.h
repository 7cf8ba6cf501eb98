/* A cache entry's bytes: a header that proves them whole, then the payload. */
#ifndef EK_CACHE_ENTRY_H
#define EK_CACHE_ENTRY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ek_key {
    unsigned char bytes[16];
} ek_key;

enum {
    EK_ENTRY_HEADER = 40
};

ek_key ek_hash(const void *bytes, size_t size);

/* Hashes the texts, up to a NULL. */
ek_key ek_key_of(const char *const *texts);

void ek_entry_header(const ek_key *key, const void *payload, size_t size, unsigned char *header);

bool ek_entry_is_whole(const ek_key *key, const unsigned char *entry, size_t size);

#endif
