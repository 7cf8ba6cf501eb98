#include "json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static void begin_value(json *out, const char *key)
{
    if (out->after_value)
        fputs(", ", stdout);
    if (key)
        printf("\"%s\": ", key);
    out->after_value = true;
}

void json_open(json *out, const char *key, char bracket)
{
    begin_value(out, key);
    putchar(bracket);
    out->depth++;
    out->after_value = false;
}

void json_close(json *out, char bracket)
{
    putchar(bracket);
    out->after_value = true;
    if (--out->depth == 0)
        putchar('\n');
}

void json_text(json *out, const char *key, const char *text)
{
    begin_value(out, key);
    putchar('"');
    /* Paths and drivers promise no encoding, and what is not UTF-8 cannot stand in JSON. */
    for (size_t length = 0; *text; text += length) {
        wchar_t c = 0;
        length = mbrtowc(&c, text, strlen(text), &(mbstate_t){0});
        if (length > MB_CUR_MAX || c > 0x10ffff) {
            c = 0xfffd;
            length = 1;
        }
        if (c > 0xffff || (c >= ' ' && c <= '~' && c != '"' && c != '\\'))
            fwrite(text, 1, length, stdout);
        else
            printf("\\u%04x", (unsigned)c);
    }
    putchar('"');
}

void json_bool(json *out, const char *key, bool value)
{
    begin_value(out, key);
    fputs(value ? "true" : "false", stdout);
}

void json_number(json *out, const char *key, double value)
{
    begin_value(out, key);
    if (isfinite(value))
        printf("%.17g", value);
    else
        fputs("null", stdout);
}
