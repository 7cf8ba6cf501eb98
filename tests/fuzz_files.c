/* A libFuzzer target for the file readers. Whatever they accept must survive being saved. */
#include "src/cli/formats.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_small(const array *header, const void *user)
{
    (void)user;
    return header->count <= 4096;
}

static bool read_from(const void *data, size_t size, format_reader *reader, array *a)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    const bool read = file && reader(file, "fuzzed", &(array_gate){is_small, NULL}, a);
    if (file)
        fclose(file);
    return read;
}

static void check_round_trip(const array *a)
{
    char *saved = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&saved, &size);
    npy_write(file, a);
    fclose(file);
    array again = {0};
    if (!read_from(saved, size, npy_read, &again) || again.count != a->count ||
        again.f64 != a->f64 || memcmp(again.shape, a->shape, sizeof a->shape) != 0)
        abort();
    for (size_t i = 0; i < a->count; i++)
        if (array_get(&again, i) < array_get(a, i) || array_get(&again, i) > array_get(a, i))
            abort();
    free(again.data);
    free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    array a = {0};
    if (size > 0 && read_from(data, size, data[0] == 0x93 ? npy_read : mtx_read, &a))
        check_round_trip(&a);
    free(a.data);
    return 0;
}
