/*
 * `CC=fpcc` alone in a Python build. Build systems take C++ and Fortran from PATH, where an installer has put a
 * throwaway directory first; the shim links those compilers' names into it.
 */
#pragma once

#include <stdbool.h>

/* Does that where it applies. Returns a warning if this is a Python build whose C++ would still miss the shim. */
const char *reach_other_languages(void);

/* Whether the shim was started through one of those links. */
bool is_reached_by_link(void);
