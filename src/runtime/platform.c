#include "src/runtime/platform.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void ek_lock_create(ek_lock *lock)
{
    pthread_mutex_init(lock, NULL);
}

void ek_lock_destroy(ek_lock *lock)
{
    pthread_mutex_destroy(lock);
}

void ek_lock_acquire(ek_lock *lock)
{
    pthread_mutex_lock(lock);
}

void ek_lock_release(ek_lock *lock)
{
    pthread_mutex_unlock(lock);
}

double ek_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

void *ek_read_file(const char *path, size_t largest, size_t *size)
{
    /* Without O_NONBLOCK, a pipe in the file's place would hang the application. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat facts;
    void *bytes = fstat(file, &facts) == 0 && (size_t)facts.st_size <= largest
                      ? malloc((size_t)facts.st_size + 1)
                      : NULL;
    const ssize_t got = bytes ? read(file, bytes, (size_t)facts.st_size) : 0;
    *size = got > 0 ? (size_t)got : 0;
    close(file);
    return bytes;
}

bool ek_make_directories(const char *path)
{
    char part[EK_PATH_BYTES];
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (mkdir(part, 0700) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

bool ek_list_files(const char *directory, bool (*wanted)(const char *name), ek_file_facts **files,
                   size_t *count)
{
    *files = NULL;
    *count = 0;
    DIR *folder = opendir(directory);
    if (!folder)
        return false;
    bool complete = true;
    for (const struct dirent *entry; complete && (entry = readdir(folder));) {
        struct stat facts;
        if (!wanted(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(facts.st_mode))
            continue;
        ek_file_facts *grown = realloc(*files, (*count + 1) * sizeof *grown);
        complete = grown;
        if (grown) {
            *files = grown;
            grown[*count] = (ek_file_facts){"", (uint64_t)facts.st_size,
                                            (double)facts.st_mtim.tv_sec +
                                                1e-9 * (double)facts.st_mtim.tv_nsec};
            snprintf(grown[(*count)++].name, sizeof grown->name, "%s", entry->d_name);
        }
    }
    closedir(folder);
    if (!complete) {
        free(*files);
        *files = NULL;
        *count = 0;
    }
    return complete;
}

bool ek_replace_file(const char *path, const void *bytes, size_t size)
{
    char draft[EK_PATH_BYTES + sizeof EK_DRAFT_ENDING];
    snprintf(draft, sizeof draft, "%s" EK_DRAFT_ENDING, path);
    const int file = mkstemp(draft);
    if (file < 0)
        return false;
    /* A short write sets no error. */
    errno = ENOSPC;
    const bool written = write(file, bytes, size) == (ssize_t)size;
    if (close(file) == 0 && written && rename(draft, path) == 0) {
        ek_touch_file(path);
        return true;
    }
    const int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

void ek_touch_file(const char *path)
{
    /* The file system's own clock is too coarse to order files that are used in a row. */
    struct timespec now[2];
    clock_gettime(CLOCK_REALTIME, now);
    now[1] = now[0];
    utimensat(AT_FDCWD, path, now, 0);
}
