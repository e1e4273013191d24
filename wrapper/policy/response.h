/* Response files: "@file" on a compiler's command line stands for the arguments in that file. */
#pragma once

#include "base/strlist.h"

/* Adds the arguments in the text of a response file, split as GCC and Clang split them. */
void response_split(const char *text, size_t length, StrList *words);

/* The text of a response file that holds exactly `words`. */
char *response_join(char *const *words);

/*
 * Adds `argument`, or what it stands for if it names a response file, through any nesting. One that cannot be read
 * without side effects, or that is past the limits, stays as it is.
 */
void response_expand(const char *argument, StrList *words);
