/* Questions about strings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows `prefix` in `text`, or NULL if `text` starts otherwise. */
__attribute__((nonnull)) static inline const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix);

/* Cuts trailing white space in place and returns the first character that is not white space. */
char *text_trim(char *text);

/* How many characters must be added, dropped or changed to turn one into the other, ignoring case. */
size_t text_distance(const char *from, const char *to);

/* The candidate that the fewest edits turn `word` into, ignoring case. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);

/* The length of the well-formed UTF-8 character at `text`, or 0 if it is not one. */
size_t utf8_length(const char *text);

/* An environment variable, or NULL if it is unset or empty. */
const char *env_value(const char *name);

/* Whether a value, or a variable, is anything but NULL, empty, 0, no, off or false. */
bool text_means_on(const char *value);
bool env_is_on(const char *name);
