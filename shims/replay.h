/* Input that can be read only once, kept so that a second run of the compiler reads the same. */
#pragma once

#include <stdbool.h>

/* If `path` names a descriptor ("-", /dev/stdin, /dev/fd/63), puts a copy of what it holds in its place. */
void replay_hold(const char *path);

/* Whether reading `path` again gives the same: it is held, or an ordinary file. */
bool replay_is_possible(const char *path);

/* Goes back to the start of standard input, if that is held. The others are opened anew by name. */
void replay_rewind(void);
