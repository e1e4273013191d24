/* What a build may have of the user's variables. Pure. */
#pragma once

#include "base/environment.h"

/*
 * Drops all that changes how code is compiled, since a shell's flags replace a project's own more often than they add
 * to them. Search paths in those flags move to the variables that compilers read for that. All else stays: caches,
 * proxies, credentials, and a project's own switches.
 */
void build_environment_clean(Environment *environment);

/* Puts a directory first in a variable that is a list of them. */
void environment_prepend_path(Environment *environment, const char *name, const char *directory);

/* Sets each NAME=VALUE. */
void environment_set_all(Environment *environment, const StrList *assignments);

/* Has builds look first at what is installed under this prefix. */
void environment_add_prefix(Environment *environment, const char *prefix);
