/* Opening a pack or a manifest, whose jobs must be those of known operations. */
#include "src/base/arguments.h"
#include "src/base/platform.h"
#include "src/cache/pack.h"
#include "src/ops/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const size_t LARGEST_PACK = (size_t)1 << 30;

static ekiln_status read_job(char *words, kg_source *text)
{
    const ek_operation *operation = NULL;
    ek_spec spec;
    EK_TRY(ek_parse_job(words, &operation, &spec));
    ek_spec_print(text, &spec);
    return EKILN_OK;
}

static ekiln_status read_contents(ekiln_pack *pack, const void *bytes, size_t size)
{
    ek_record manifest = {.body = bytes, .size = size};
    if (pack->records.bytes) {
        manifest = (ek_record){0};
        EK_TRY(ek_records_check(&pack->records, pack->name));
        ek_next_record(&pack->records, &manifest);
    }
    EK_TRY(ek_manifest_read(&pack->manifest, (const char *)manifest.body, manifest.size, pack->name,
                            read_job));
    return ek_pack_close_manifest(pack);
}

/* Takes over the bytes. */
static ekiln_status open_bytes(void *bytes, size_t size, const char *name, ekiln_pack **pack)
{
    ekiln_pack *made = bytes ? ek_pack_begin(name) : NULL;
    const bool kept = made && ek_is_pack(bytes, size);
    if (kept)
        made->records = (ek_records){bytes, size, size};
    const ekiln_status status = made ? read_contents(made, bytes, size) : EK_FAIL_HOST_MEMORY();
    if (!kept)
        free(bytes);
    return ek_pack_end(made, status, pack);
}

ekiln_status ekiln_pack_open(const char *path, ekiln_pack **pack)
{
    EK_TRY(ek_check_present(pack, "pack"));
    *pack = NULL;
    EK_TRY(ek_check_present(path, "path"));
    size_t size = 0;
    void *bytes = ek_read_file(path, LARGEST_PACK, &size);
    if (!bytes && errno != ENOMEM)
        return EK_FAIL(EKILN_FILE_ERROR, "%s: %s", path, strerror(errno));
    return open_bytes(bytes, size, path, pack);
}

ekiln_status ekiln_pack_open_memory(const void *bytes, size_t size, const char *name,
                                    ekiln_pack **pack)
{
    EK_TRY(ek_check_present(pack, "pack"));
    *pack = NULL;
    EK_TRY(ek_check_present(bytes, "bytes"));
    EK_TRY(ek_check_range("size", size, 0, LARGEST_PACK));
    void *copy = malloc(size + 1);
    return open_bytes(copy ? memcpy(copy, bytes, size) : NULL, size, name ? name : "(memory)",
                      pack);
}
