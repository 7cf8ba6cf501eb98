#include "files.h"

#include "formats.h"
#include "message.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct format {
    const char *extension;
    format_reader *read;
    format_writer *write;
    bool holds_batches;
} format;

static const format *format_of(const char *path)
{
    static const format formats[] = {{".npy", npy_read, npy_write, true},
                                     {".mtx", mtx_read, mtx_write, false}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    note("%s: the format is not known: the name must end in .npy or .mtx", path);
    return NULL;
}

bool load_array(const char *path, const array_gate *gate, array *a)
{
    *a = (array){0};
    const format *kind = format_of(path);
    if (!kind)
        return false;
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL("%s: %s", path, strerror(errno));
    const int first = ungetc(getc(file), file);
    const bool read =
        first != EOF ? kind->read(file, path, gate, a)
                     : FAIL("%s: %s", path, ferror(file) ? strerror(errno) : "the file is empty");
    fclose(file);
    return read;
}

typedef struct draft {
    char target[PATH_MAX]; /* past any symbolic link */
    char name[PATH_MAX + 8];
    FILE *file;
} draft;

static bool open_draft(const char *path, draft *d)
{
    if (!realpath(path, d->target))
        snprintf(d->target, sizeof d->target, "%s", path);
    const mode_t mask = umask(0);
    umask(mask);
    struct stat existing = {.st_mode = 0666 & ~mask};
    if (stat(d->target, &existing) == 0 && !S_ISREG(existing.st_mode))
        return FAIL("cannot write %s: it is not a regular file", path);
    snprintf(d->name, sizeof d->name, "%s.XXXXXX", d->target);
    const int descriptor = mkstemp(d->name);
    d->file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!d->file)
        return FAIL("cannot write %s: %s", path, strerror(errno));
    fchmod(descriptor, existing.st_mode & 0777);
    return true;
}

bool can_save_array(const char *path, size_t rank)
{
    const format *kind = format_of(path);
    if (kind && rank > 2 && !kind->holds_batches)
        return FAIL("%s: a %s file holds one matrix, so save a batch as .npy", path,
                    kind->extension);
    draft d;
    if (!kind || !open_draft(path, &d))
        return false;
    fclose(d.file);
    remove(d.name);
    return true;
}

static bool write_draft(const char *path, const array *a, draft *d)
{
    const format *kind = format_of(path);
    if (!kind || !open_draft(path, d))
        return false;
    kind->write(d->file, a);
    const bool written = fflush(d->file) == 0 && !ferror(d->file) && fsync(fileno(d->file)) == 0;
    if (fclose(d->file) == 0 && written)
        return true;
    note("cannot write %s: %s", path, strerror(errno));
    remove(d->name);
    return false;
}

bool save_arrays(const char *const *paths, const array *arrays, size_t count)
{
    draft drafts[MAX_OUTPUTS];
    size_t ready = 0;
    while (ready < count &&
           (!paths[ready] || write_draft(paths[ready], &arrays[ready], &drafts[ready])))
        ready++;
    bool saved = ready == count;
    for (size_t i = 0; i < ready; i++) {
        if (paths[i] && saved && rename(drafts[i].name, drafts[i].target) != 0)
            saved = FAIL("cannot write %s: %s", paths[i], strerror(errno));
        if (paths[i] && !saved)
            remove(drafts[i].name);
    }
    return saved;
}

bool save_array(const char *path, const array *a)
{
    return save_arrays(&path, a, 1);
}
