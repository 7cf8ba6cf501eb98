#include "src/jobs/selection.h"

#include <string.h>

static const char SEPARATORS[] = " ,\t";

/* Moves to the next word, past one of this length, and returns its length: 0 at the end. */
static size_t next_word(const char **text, size_t length)
{
    *text += length + strspn(*text + length, SEPARATORS);
    return strcspn(*text, SEPARATORS);
}

/* Names are in lower case. */
static bool has_word(const char *name, const char *word, size_t length)
{
    for (size_t own = 0; (own = next_word(&name, own));) {
        size_t same = 0;
        while (own == length && same < length &&
               name[same] == word[same] + (word[same] >= 'A' && word[same] <= 'Z') * ('a' - 'A'))
            same++;
        if (same == length)
            return true;
    }
    return false;
}

static bool all_words_are(bool present, const char *name, const char *words)
{
    for (size_t length = 0; words && (length = next_word(&words, length));)
        if (has_word(name, words, length) != present)
            return false;
    return true;
}

bool ek_is_selected(const char *name, const char *only, const char *skip)
{
    return all_words_are(true, name, only) && all_words_are(false, name, skip);
}

ekiln_status ek_nothing_selected(const char *part, const char *only, const char *skip)
{
    return EK_FAIL(EKILN_INVALID_ARGUMENT,
                   "no %s on this device has all the words of \"%.200s\" and none of \"%.200s\"",
                   part, only ? only : "", skip ? skip : "");
}

ekiln_status ek_tell_progress(ekiln_progress_callback *progress, void *user, const char *step,
                              double done)
{
    if (!progress || progress(user, step, done))
        return EKILN_OK;
    return EK_FAIL(EKILN_CANCELLED, "the progress callback cancelled the work at \"%s\"", step);
}
