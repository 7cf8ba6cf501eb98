#include "src/cache/entry.h"

#include <string.h>
#include <xxhash.h>

/* The last byte is the format's version. */
static const unsigned char MARK[8] = {'E', 'K', 'I', 'L', 'N', 'C', 0, 1};

ek_key ek_hash(const void *bytes, size_t size)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
    ek_key key;
    memcpy(key.bytes, canonical.digest, sizeof key.bytes);
    return key;
}

ek_key ek_key_of(const char *const *texts)
{
    ek_key chain[2] = {0};
    for (; *texts; texts++) {
        chain[1] = ek_hash(*texts, strlen(*texts));
        chain[0] = ek_hash(chain, sizeof chain);
    }
    return chain[0];
}

void ek_entry_header(const ek_key *key, const void *payload, size_t size, unsigned char *header)
{
    const ek_key checksum = ek_hash(payload, size);
    memcpy(header, MARK, sizeof MARK);
    memcpy(header + sizeof MARK, key, sizeof *key);
    memcpy(header + sizeof MARK + sizeof *key, &checksum, sizeof checksum);
}

bool ek_entry_is_whole(const ek_key *key, const unsigned char *entry, size_t size)
{
    if (size < EK_ENTRY_HEADER)
        return false;
    unsigned char expected[EK_ENTRY_HEADER];
    ek_entry_header(key, entry + EK_ENTRY_HEADER, size - EK_ENTRY_HEADER, expected);
    return memcmp(entry, expected, sizeof expected) == 0;
}
