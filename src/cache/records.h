/* A pack's bytes: a header that proves them whole, then records. */
#ifndef EK_CACHE_RECORDS_H
#define EK_CACHE_RECORDS_H

#include "src/base/error.h"
#include "src/cache/entry.h"

/* The manifest comes first. Each later record belongs to the last target before it, and starts
 * with a key. Kinds that a later release adds are carried along unread. */
typedef enum ek_record_kind {
    EK_RECORD_MANIFEST = 1,
    EK_RECORD_TARGET = 2,
    EK_RECORD_JOB = 3,
    EK_RECORD_PROGRAM = 4,
    EK_RECORD_VERDICT = 5,
    EK_RECORD_TUNING = 6
} ek_record_kind;

/* The texts of a target, each with a terminator. */
enum {
    EK_TARGET_LIBRARY,
    EK_TARGET_DEVICE,
    EK_TARGET_DRIVER,
    EK_TARGET_PLATFORM,
    EK_TARGET_DEVICE_VERSION,
    EK_TARGET_PLATFORM_VERSION,
    EK_TARGET_TEXTS
};

/* In a device's version, this comes before the names of the features that were avoided. */
#define EK_WITHOUT "; without"

typedef struct ek_record {
    uint32_t kind;
    const unsigned char *body;
    size_t size;
} ek_record;

/* Starts zeroed. After a failed allocation `failed` stays set and writing does nothing. */
typedef struct ek_records {
    unsigned char *bytes;
    size_t size;
    size_t capacity;
    bool failed;
} ek_records;

bool ek_is_pack(const void *bytes, size_t size);

/* Checks the header and every record's form. The functions that read rely on that. */
ekiln_status ek_records_check(const ek_records *records, const char *name);

/* Moves a record on, or a zeroed one to the first. False at the end. */
bool ek_next_record(const ek_records *records, ek_record *record);

/* The same, but only over targets, and only within one. */
bool ek_next_target(const ek_records *records, ek_record *record);
bool ek_next_entry(const ek_records *records, ek_record *record);

const char *ek_target_text(const ek_record *target, size_t index);

/* `key` may be NULL. */
void ek_records_add(ek_records *records, uint32_t kind, const ek_key *key, const void *payload,
                    size_t size);
void ek_records_add_target(ek_records *records, const char *const texts[EK_TARGET_TEXTS]);

/* Writes the header, after the last record. */
void ek_records_seal(ek_records *records);

#endif
