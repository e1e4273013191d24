/* Tables of globs. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>

#include "base/memory.h"

static inline bool globs_match(const char *const *globs, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(globs[i], text, 0) == 0)
            return true;
    return false;
}

/* Whether any glob of a constant array matches `text`. */
#define GLOBS_MATCH(array, text) globs_match(array, COUNT_OF(array), text)
