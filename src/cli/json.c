#include "json.h"

#include <math.h>
#include <stdio.h>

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
    /* Drivers promise no encoding, so bytes past ASCII are taken as Latin-1. */
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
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
