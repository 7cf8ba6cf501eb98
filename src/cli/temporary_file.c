#include "temporary_file.h"

#include "gzip.h"
#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct temporary_file {
    char target[PATH_MAX];   /* past any symbolic link */
    char name[PATH_MAX + 8]; /* empty if there is no temporary file */
} temporary_file;

/* Static, for the signal handler. */
static temporary_file temporaries[MAX_TEMPORARIES];

static void discard(temporary_file *d)
{
    if (*d->name)
        unlink(d->name);
    *d->name = 0;
}

static void discard_and_stop(int number)
{
    for (size_t i = 0; i < MAX_TEMPORARIES; i++)
        discard(&temporaries[i]);
    raise(number);
}

static void discard_on_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    const struct sigaction action = {.sa_handler = discard_and_stop, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

static bool are_one_inode(const char *a, const char *b)
{
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

bool are_one_file(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    char copies[4][PATH_MAX];
    for (size_t i = 0; i < 4; i++)
        snprintf(copies[i], sizeof *copies, "%s", i % 2 ? b : a);
    return strcmp(a, b) == 0 || are_one_inode(a, b) ||
           (strcmp(basename(copies[0]), basename(copies[1])) == 0 &&
            are_one_inode(dirname(copies[2]), dirname(copies[3])));
}

/* Leaves the name empty, and the descriptor at -1, for a file that must be written in place: one
 * with other names, with an owner that we cannot give, or in a folder that we cannot write. */
static bool open_temporary(const char *path, temporary_file *d, int *descriptor)
{
    struct stat existing;
    const bool exists = realpath(path, d->target) && stat(d->target, &existing) == 0;
    *descriptor = -1;
    if (!exists && lstat(path, &existing) == 0)
        return FAIL("cannot write %s: it is a symbolic link to a file that does not exist", path);
    if (exists && !S_ISREG(existing.st_mode))
        return FAIL("cannot write %s: it is not a regular file", path);
    if (exists && access(d->target, W_OK) != 0)
        return FAIL("cannot write %s: %s", path, strerror(errno));
    if (exists && existing.st_nlink > 1)
        return true;
    if (!exists)
        snprintf(d->target, sizeof d->target, "%s", path);

    discard_on_signals();
    snprintf(d->name, sizeof d->name, "%s.XXXXXX", d->target);
    if ((*descriptor = mkstemp(d->name)) < 0) {
        *d->name = 0;
        return (exists && errno == EACCES) || FAIL("cannot write %s: %s", path, strerror(errno));
    }
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(*descriptor, exists ? existing.st_mode & 0777 : 0666 & ~mask);
    if (exists && fchown(*descriptor, existing.st_uid, existing.st_gid) != 0) {
        close(*descriptor);
        *descriptor = -1;
        discard(d);
    }
    return true;
}

bool can_write_file(const char *path)
{
    int descriptor = -1;
    const bool can = !path || open_temporary(path, temporaries, &descriptor);
    if (descriptor >= 0)
        close(descriptor);
    discard(temporaries);
    return can;
}

/* It closes the descriptor. */
static bool fill(const output_file *output, int descriptor)
{
    FILE *file = descriptor < 0       ? NULL
                 : output->compressed ? open_gzip(dup(descriptor), "wb")
                                      : fdopen(dup(descriptor), "wb");
    if (file)
        output->write(file, output->contents);
    const bool whole = file && !ferror(file);
    const bool written = file && fclose(file) == 0 && whole && fsync(descriptor) == 0;
    if (!written)
        note("cannot write %s: %s", output->path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return written;
}

bool write_files(const output_file *files, size_t count)
{
    bool saved = true;
    for (size_t i = 0; i < count && saved; i++) {
        int descriptor = -1;
        saved = !files[i].path || (open_temporary(files[i].path, &temporaries[i], &descriptor) &&
                                   (descriptor < 0 || fill(&files[i], descriptor)));
    }
    for (size_t i = 0; i < count && saved; i++)
        if (files[i].path && !*temporaries[i].name)
            saved = fill(&files[i], open(temporaries[i].target, O_WRONLY | O_TRUNC));
    for (size_t i = 0; i < count; i++) {
        if (saved && *temporaries[i].name &&
            rename(temporaries[i].name, temporaries[i].target) != 0)
            saved = FAIL("cannot write %s: %s", files[i].path, strerror(errno));
        if (saved)
            *temporaries[i].name = 0;
        discard(&temporaries[i]);
    }
    return saved;
}
