/* Small fixed sets, written as one string with a space between the items. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool words_contain_bytes(const char *words, const char *word, size_t length)
{
    while (*words) {
        size_t span = strcspn(words, " ");
        if (span == length && memcmp(words, word, length) == 0)
            return true;
        words += span + (words[span] != '\0');
    }
    return false;
}

static inline bool words_contain(const char *words, const char *word)
{
    return words_contain_bytes(words, word, strlen(word));
}
