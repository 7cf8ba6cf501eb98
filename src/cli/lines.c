#include "lines.h"

#include <stdarg.h>
#include <string.h>

static const char UTF8_MARK[] = "\xef\xbb\xbf";

static bool read_text(lines *in)
{
    size_t length = 0;
    int c = getc_unlocked(in->file);
    if (c == EOF)
        return false;
    in->garbled = false;
    for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(in->file)) {
        in->garbled |= c == 0 || length == MAX_LINE;
        if (length < MAX_LINE)
            in->text[length++] = (char)(c ? c : '?');
    }
    if (c == '\r' && (c = getc_unlocked(in->file)) != '\n')
        ungetc(c, in->file);
    in->text[length] = 0;
    in->number++;
    return true;
}

bool next_line(lines *in)
{
    /* DOS ended its files with \032. */
    static const char spaces[] = " \t\f\v\032";
    in->word_count = 0;
    while (in->word_count == 0 && read_text(in)) {
        char *start = in->text + (strncmp(in->text, UTF8_MARK, 3) == 0 ? 3 : 0);
        char *rest = NULL;
        for (char *word = strtok_r(start, spaces, &rest); word;
             word = strtok_r(NULL, spaces, &rest))
            if (in->word_count++ < MAX_WORDS)
                in->words[in->word_count - 1] = word;
    }
    return in->word_count > 0;
}

void note_line(const lines *in, const char *format, ...)
{
    char cause[2 * MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    note("%s, line %zu: %s", in->path, in->number, cause);
}
