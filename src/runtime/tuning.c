#include "src/runtime/tuning.h"

#include <stdio.h>
#include <string.h>

static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789 -";

bool ek_tunings_agree(const ek_tuning *a, const ek_tuning *b)
{
    return strcmp(a->text, b->text) == 0;
}

bool ek_tuning_read(ek_tuning *tuning, const void *bytes, size_t size)
{
    ek_tuning read = {0};
    if (size >= sizeof read.text)
        return false;
    memcpy(read.text, bytes, size);
    const char *at = read.text;
    for (size_t i = 0; at < read.text + size || i % 2; i++) {
        const size_t length = strspn(at, LETTERS);
        if (length == 0 || length >= EK_TUNING_WORDS || at[length] != "=\n"[i % 2])
            return false;
        at += length + 1;
    }
    *tuning = read;
    return true;
}

/* Where the name's line is, or would be. `length` is that of the line, or 0. */
static size_t find_line(const ek_tuning *tuning, const char *name, size_t *length)
{
    char start[EK_TUNING_WORDS + 1];
    const size_t count = (size_t)snprintf(start, sizeof start, "%.*s=", EK_TUNING_WORDS - 1, name);
    const char *line = tuning->text;
    while (*line && strncmp(line, start, count) < 0)
        line = strchr(line, '\n') + 1;
    *length = strncmp(line, start, count) == 0 ? strcspn(line, "\n") + 1 : 0;
    return (size_t)(line - tuning->text);
}

bool ek_tuning_get(const ek_tuning *tuning, const char *name, char value[EK_TUNING_WORDS])
{
    size_t length = 0;
    const char *line = tuning->text + find_line(tuning, name, &length);
    if (length)
        snprintf(value, EK_TUNING_WORDS, "%.*s", (int)(length - strlen(name) - 2),
                 line + strlen(name) + 1);
    return length;
}

void ek_tuning_set(ek_tuning *tuning, const char *name, const char *value)
{
    size_t length = 0;
    const size_t at = find_line(tuning, name, &length);
    char line[2 * EK_TUNING_WORDS + 1] = "";
    if (value)
        snprintf(line, sizeof line, "%.*s=%.*s\n", EK_TUNING_WORDS - 1, name, EK_TUNING_WORDS - 1,
                 value);
    ek_tuning changed = {0};
    if ((size_t)snprintf(changed.text, sizeof changed.text, "%.*s%s%s", (int)at, tuning->text, line,
                         tuning->text + at + length) < sizeof changed.text)
        *tuning = changed;
}
