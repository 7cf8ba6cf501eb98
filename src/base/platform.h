/* Everything that the library needs from the operating system. */
#ifndef EK_BASE_PLATFORM_H
#define EK_BASE_PLATFORM_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef pthread_mutex_t ek_lock;

#define EK_LOCK_INIT PTHREAD_MUTEX_INITIALIZER

void ek_lock_create(ek_lock *lock);
void ek_lock_destroy(ek_lock *lock);
void ek_lock_acquire(ek_lock *lock);
void ek_lock_release(ek_lock *lock);

/* Calls `work` side by side, on this thread and on others, at most `count` times and once for each
 * core. It returns when all have. */
void ek_run_on_threads(size_t count, void (*work)(void *user), void *user);

/* False in a fork of a process that had called this. */
bool ek_claim_process(void);

/* Whether the process could still allocate this much. */
bool ek_has_room(size_t bytes);

/* Milliseconds on a clock that never goes back. */
double ek_now_ms(void);

enum {
    EK_PATH_BYTES = 4096
};

/* What ek_replace_file adds to the name of a file while it writes it. */
#define EK_TEMPORARY_ENDING "~XXXXXX"

typedef struct ek_file_facts {
    char name[256];
    uint64_t bytes;
    double touched; /* seconds */
} ek_file_facts;

/* These return false or NULL, with the cause in errno. The caller frees what they allocate. */
void *ek_read_file(const char *path, size_t largest, size_t *size);
bool ek_make_directories(const char *path);
bool ek_list_files(const char *directory, bool (*wanted)(const char *name), ek_file_facts **files,
                   size_t *count);

/* Readers see the old file or the new one, whole. */
bool ek_replace_file(const char *path, const void *bytes, size_t size);

/* In one write, so that those of several processes do not mix. It creates the file. */
bool ek_append_file(const char *path, const void *bytes, size_t size);

void ek_touch_file(const char *path);

#endif
