#include "cones.h"

#include "message.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORD = 64
};

/* The whole list may be on one line, so it is read word by word. False at the end of the file. */
static bool next_word(FILE *file, size_t *line, char word[MAX_WORD + 1])
{
    int c = getc(file);
    for (int last = 0; isspace(c) || c == '\032'; last = c, c = getc(file))
        *line += c == '\r' || (c == '\n' && last != '\r');
    size_t length = 0;
    for (; c != EOF && !isspace(c) && c != '\032' && length < MAX_WORD; c = getc(file))
        word[length++] = (char)(iscntrl(c) ? '?' : c);
    ungetc(c, file);
    word[length] = 0;
    return length > 0;
}

static bool read_orders(FILE *file, const char *path, size_t **orders, size_t *count)
{
    char word[MAX_WORD + 1] = "";
    for (size_t line = 1, room = 0; next_word(file, &line, word);) {
        const char *text = word + (strncmp(word, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        if (!*text)
            continue;
        if (strncmp(word, "\xff\xfe", 2) == 0 || strncmp(word, "\xfe\xff", 2) == 0)
            return FAIL("%s: the file is in UTF-16: save it as UTF-8", path);
        /* NumPy's savetxt writes whole numbers as 3.000e+00. */
        char *end = NULL;
        const double order = strtod(text, &end);
        if (*end || strlen(word) == MAX_WORD || !(order >= 0 && order <= UINT32_MAX) ||
            order != floor(order))
            return FAIL("%s, line %zu: \"%s\" is not an order: list whole numbers, separated by "
                        "white space",
                        path, line, text);
        if (*count == room) {
            room = 2 * room + 64;
            size_t *grown = realloc(*orders, room * sizeof *grown);
            if (!grown)
                return FAIL("%s: the host is out of memory", path);
            *orders = grown;
        }
        (*orders)[(*count)++] = (size_t)order;
    }
    return !ferror(file) || FAIL("%s: %s", path, strerror(errno));
}

bool load_cone_orders(const char *path, size_t **orders, size_t *count)
{
    *orders = NULL;
    *count = 0;
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL("%s: %s", path, strerror(errno));
    const bool loaded = read_orders(file, path, orders, count);
    fclose(file);
    return loaded;
}
