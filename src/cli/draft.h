/* Output files, which are written under a temporary name and then renamed. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct output_file {
    const char *path; /* NULL is skipped */
    void (*write)(FILE *file, const void *contents);
    const void *contents;
} output_file;

enum {
    MAX_DRAFTS = 3
};

/* Finds what would stop write_files, so that no work is wasted. NULL passes. */
bool can_write_file(const char *path);

/* No file is replaced until all are written. */
bool write_files(const output_file *files, size_t count);

#endif
