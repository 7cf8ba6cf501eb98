/* The keys that each operation's jobs have, and where in its options their values lie. */
#ifndef EK_OPS_FORMS_H
#define EK_OPS_FORMS_H

#include "src/ops/spec.h"

typedef struct ek_field {
    const char *key;
    size_t offset, bytes;
    const char *words; /* for the values from 0, with | between them; NULL for a number */
} ek_field;

/* Every form starts with these, and its axes follow. */
enum {
    EK_FIELD_DTYPE,
    EK_FIELD_BATCH,
    EK_FIELD_AXES,
    EK_MOST_FIELDS = 12
};

typedef struct ek_form {
    const char *name;
    ek_job_options defaults;
    size_t axes;
    ek_field fields[EK_MOST_FIELDS]; /* up to one that has no key */
} ek_form;

extern const ek_form EK_FORMS[EK_OPERATIONS];

size_t ek_field_get(const ek_field *field, const ek_job_options *options);
void ek_field_set(const ek_field *field, ek_job_options *options, size_t value);

#endif
