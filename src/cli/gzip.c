#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fopencookie */
#include "gzip.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

static ssize_t read_bytes(void *file, char *bytes, size_t size)
{
    const size_t got = gzfread(bytes, 1, size, file);
    int code = Z_OK;
    gzerror(file, &code);
    if (got > 0 || code == Z_OK)
        return (ssize_t)got;
    errno = code == Z_ERRNO ? errno : EBADMSG;
    return -1;
}

static ssize_t write_bytes(void *file, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_file(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *open_gzip(int descriptor, const char *mode)
{
    gzFile compressed = descriptor < 0 ? NULL : gzdopen(descriptor, mode);
    FILE *file =
        compressed ? fopencookie(compressed, mode,
                                 (cookie_io_functions_t){read_bytes, write_bytes, NULL, close_file})
                   : NULL;
    if (compressed && !file)
        gzclose(compressed);
    else if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}
