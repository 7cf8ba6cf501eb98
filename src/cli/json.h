/* Writing one JSON value to standard output. Inside an array, keys are NULL. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>

/* Starts zeroed. */
typedef struct json {
    unsigned depth;
    bool after_value;
} json;

void json_open(json *out, const char *key, char bracket);
void json_close(json *out, char bracket);
void json_text(json *out, const char *key, const char *text);
void json_bool(json *out, const char *key, bool value);

/* JSON has no infinity or NaN, so those are null. */
void json_number(json *out, const char *key, double value);

#endif
