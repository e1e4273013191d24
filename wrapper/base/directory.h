/* What a directory holds, in the order of its names. */
#pragma once

#include "base/strlist.h"

/* Adds all names but "." and "..". False, with errno set, if not all could be read. */
bool directory_read(const char *directory, StrList *names);

/* The same names, where a directory that cannot be read is as good as an empty one. */
StrList directory_names(const char *directory);

/* The paths under `directory` that match a glob. The directory's own name is no pattern. */
StrList directory_matches(const char *directory, const char *pattern);
