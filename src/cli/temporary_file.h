/* Output files. As with cp, a link stays a link, and a file keeps its owner and its mode. Where
 * that allows, a file is written under a temporary name and then renamed. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct output_file {
    const char *path; /* NULL is skipped */
    void (*write)(FILE *file, const void *contents);
    const void *contents;
    bool compressed;
} output_file;

enum {
    MAX_TEMPORARIES = 3
};

/* Whether writing to one would change the other. Either may be NULL, or not exist yet. */
bool are_one_file(const char *a, const char *b);

/* Finds what would stop write_files, so that no work is wasted. NULL passes. */
bool can_write_file(const char *path);

/* No file is renamed until all are written. An interrupt leaves no temporary file. */
bool write_files(const output_file *files, size_t count);

#endif
