/* Reading a text file as lines of words, whatever its line endings. */
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "message.h"

#include <stdio.h>

enum {
    MAX_LINE = 1024,
    MAX_WORDS = 8
};

/* Starts zeroed but for the first two fields. */
typedef struct lines {
    FILE *file;
    const char *path;
    size_t number;
    char text[MAX_LINE + 1];
    char *words[MAX_WORDS];
    size_t word_count; /* may be more than are kept */
    bool garbled;      /* the line is too long, or is not text */
} lines;

/* Skips blank lines. False at the end of the file. */
bool next_line(lines *in);

void note_line(const lines *in, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define FAIL_LINE(in, ...) (note_line((in), __VA_ARGS__), false)

#endif
