#include "draft.h"

#include "message.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool can_write_file(const char *path)
{
    draft d;
    if (!path || !open_draft(path, &d))
        return !path;
    fclose(d.file);
    remove(d.name);
    return true;
}

static bool write_draft(const output_file *output, draft *d)
{
    if (!open_draft(output->path, d))
        return false;
    output->write(d->file, output->contents);
    const bool written = fflush(d->file) == 0 && !ferror(d->file) && fsync(fileno(d->file)) == 0;
    if (fclose(d->file) == 0 && written)
        return true;
    note("cannot write %s: %s", output->path, strerror(errno));
    remove(d->name);
    return false;
}

bool write_files(const output_file *files, size_t count)
{
    draft drafts[MAX_DRAFTS];
    size_t ready = 0;
    while (ready < count && (!files[ready].path || write_draft(&files[ready], &drafts[ready])))
        ready++;
    bool saved = ready == count;
    for (size_t i = 0; i < ready; i++) {
        if (files[i].path && saved && rename(drafts[i].name, drafts[i].target) != 0)
            saved = FAIL("cannot write %s: %s", files[i].path, strerror(errno));
        if (files[i].path && !saved)
            remove(drafts[i].name);
    }
    return saved;
}
