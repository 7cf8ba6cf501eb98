#include "src/base/sized.h"

#include "src/base/arguments.h"

#include <string.h>

static size_t size_of(const void *sized)
{
    return *(const size_t *)sized;
}

static void copy_fields(void *to, const void *from, size_t size)
{
    memcpy((size_t *)to + 1, (const size_t *)from + 1, size - sizeof(size_t));
}

ekiln_status ek_sized_check(const void *theirs, size_t our_size, const char *name)
{
    if (theirs && (size_of(theirs) <= sizeof(size_t) || size_of(theirs) > our_size))
        return EK_FAIL(EKILN_INVALID_ARGUMENT,
                       "the size field of `%s` is %zu, and this library's is %zu: start from the "
                       "struct's _INIT macro, with headers no newer than the library",
                       name, size_of(theirs), our_size);
    return EKILN_OK;
}

ekiln_status ek_sized_require(const void *theirs, size_t our_size, const char *name)
{
    EK_TRY(ek_check_present(theirs, name));
    return ek_sized_check(theirs, our_size, name);
}

ekiln_status ek_sized_read(void *ours, const void *theirs, const char *name)
{
    EK_TRY(ek_sized_check(theirs, size_of(ours), name));
    if (theirs)
        copy_fields(ours, theirs, size_of(theirs));
    return EKILN_OK;
}

void ek_sized_write(void *theirs, const void *ours)
{
    if (theirs)
        copy_fields(theirs, ours, size_of(theirs));
}
