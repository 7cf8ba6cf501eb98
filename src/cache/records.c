#include "src/cache/records.h"

#include <stdlib.h>
#include <string.h>

/* The last byte is the format's version. */
static const unsigned char MARK[8] = {'E', 'K', 'I', 'L', 'N', 'P', 0, 1};

enum {
    HEADER = sizeof MARK + sizeof(ek_key),
    KIND_BYTES = 4,
    SIZE_BYTES = 8,
    FRAME = KIND_BYTES + SIZE_BYTES
};

static uint64_t little_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count-- > 0)
        value = value << 8 | bytes[count];
    return value;
}

bool ek_is_pack(const void *bytes, size_t size)
{
    return size >= sizeof MARK && memcmp(bytes, MARK, sizeof MARK - 1) == 0;
}

static size_t end_of(const ek_records *records, const ek_record *record)
{
    return record->body ? (size_t)(record->body - records->bytes) + record->size : HEADER;
}

bool ek_next_record(const ek_records *records, ek_record *record)
{
    const size_t at = end_of(records, record);
    if (records->size < at + FRAME)
        return false;
    const unsigned char *frame = records->bytes + at;
    const uint64_t size = little_endian(frame + KIND_BYTES, SIZE_BYTES);
    if (size > records->size - at - FRAME)
        return false;
    *record = (ek_record){(uint32_t)little_endian(frame, KIND_BYTES), frame + FRAME, (size_t)size};
    return true;
}

bool ek_next_target(const ek_records *records, ek_record *record)
{
    while (ek_next_record(records, record))
        if (record->kind == EK_RECORD_TARGET)
            return true;
    return false;
}

bool ek_next_entry(const ek_records *records, ek_record *record)
{
    return ek_next_record(records, record) && record->kind != EK_RECORD_TARGET;
}

const char *ek_target_text(const ek_record *target, size_t index)
{
    const char *text = (const char *)target->body;
    while (index-- > 0)
        text += strlen(text) + 1;
    return text;
}

static bool is_well_formed(const ek_record *record, size_t position)
{
    if (position == 0 || record->kind == EK_RECORD_MANIFEST)
        return position == 0 && record->kind == EK_RECORD_MANIFEST;
    if (record->kind != EK_RECORD_TARGET)
        return position > 1 && record->size >= sizeof(ek_key);
    size_t texts = 0;
    for (size_t i = 0; i < record->size; i++)
        texts += record->body[i] == 0;
    return texts >= EK_TARGET_TEXTS;
}

ekiln_status ek_records_check(const ek_records *records, const char *name)
{
    const unsigned version = records->bytes[sizeof MARK - 1];
    if (version != MARK[sizeof MARK - 1])
        return EK_FAIL(EKILN_FILE_ERROR,
                       "%s: the pack's version is %u, and Eigenkiln %s reads version 1", name,
                       version, ekiln_version());
    if (records->size < HEADER ||
        memcmp(ek_hash(records->bytes + HEADER, records->size - HEADER).bytes,
               records->bytes + sizeof MARK, sizeof(ek_key)) != 0)
        return EK_FAIL(EKILN_FILE_ERROR,
                       "%s: the pack is damaged or cut short: its checksum does not match", name);
    ek_record record = {0};
    size_t position = 0;
    do {
        if (!ek_next_record(records, &record) || !is_well_formed(&record, position++))
            return EK_FAIL(EKILN_FILE_ERROR, "%s: the pack has a malformed record near byte %zu",
                           name, end_of(records, &record));
    } while (end_of(records, &record) < records->size);
    return EKILN_OK;
}

static void append(ek_records *records, const void *bytes, size_t size)
{
    if (!records->failed && size > records->capacity - records->size) {
        records->capacity = 2 * (records->size + size);
        unsigned char *grown = realloc(records->bytes, records->capacity);
        records->failed = !grown;
        records->bytes = grown ? grown : records->bytes;
    }
    if (records->failed || size == 0)
        return;
    memcpy(records->bytes + records->size, bytes, size);
    records->size += size;
}

static void begin_record(ek_records *records, uint32_t kind, uint64_t size)
{
    if (records->size == 0)
        append(records, (unsigned char[HEADER]){0}, HEADER);
    unsigned char frame[FRAME];
    for (size_t i = 0; i < FRAME; i++)
        frame[i] = (unsigned char)(i < KIND_BYTES ? kind >> 8 * i : size >> 8 * (i - KIND_BYTES));
    append(records, frame, sizeof frame);
}

void ek_records_add(ek_records *records, uint32_t kind, const ek_key *key, const void *payload,
                    size_t size)
{
    const size_t key_size = key ? sizeof *key : 0;
    begin_record(records, kind, key_size + size);
    append(records, key, key_size);
    append(records, payload, size);
}

void ek_records_add_target(ek_records *records, const char *const texts[EK_TARGET_TEXTS])
{
    size_t size = 0;
    for (size_t i = 0; i < EK_TARGET_TEXTS; i++)
        size += strlen(texts[i]) + 1;
    begin_record(records, EK_RECORD_TARGET, size);
    for (size_t i = 0; i < EK_TARGET_TEXTS; i++)
        append(records, texts[i], strlen(texts[i]) + 1);
}

void ek_records_seal(ek_records *records)
{
    if (records->failed)
        return;
    const ek_key checksum = ek_hash(records->bytes + HEADER, records->size - HEADER);
    memcpy(records->bytes, MARK, sizeof MARK);
    memcpy(records->bytes + sizeof MARK, &checksum, sizeof checksum);
}
