/* What `eigenkiln tune` found on a device: values by name, as FFTW keeps its wisdom. A name that is
 * absent has its default, and a value that this library or device cannot follow is passed over. */
#ifndef EK_RUNTIME_TUNING_H
#define EK_RUNTIME_TUNING_H

#include <stdbool.h>
#include <stddef.h>

enum {
    EK_TUNING_WORDS = 64 /* the most bytes of a name or a value, with its terminator */
};

/* Lines of "name=value" in the order of their names, which is also how it is stored. Starts zeroed.
 */
typedef struct ek_tuning {
    char text[8192];
} ek_tuning;

static inline bool ek_is_tuned(const ek_tuning *tuning)
{
    return *tuning->text;
}

bool ek_tunings_agree(const ek_tuning *a, const ek_tuning *b);

/* False, with the tuning unchanged, if the bytes are malformed. */
bool ek_tuning_read(ek_tuning *tuning, const void *bytes, size_t size);

bool ek_tuning_get(const ek_tuning *tuning, const char *name, char value[EK_TUNING_WORDS]);

/* NULL removes the name. A value that finds no room is left out. */
void ek_tuning_set(ek_tuning *tuning, const char *name, const char *value);

#endif
