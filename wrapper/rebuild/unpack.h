/* Writing an untrusted archive's files to disk, within the limits of base/bounds.h. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

/* A zip that holds only regular files, each once. Adds their names. The error is the cause alone, here and below. */
MUST_USE bool unpack_wheel(const char *archive, const char *folder, StrList *names, Error *error);

/* A tar or zip of sources. Returns the one directory that it holds, else `folder`; NULL on failure. */
char *unpack_source(const char *archive, const char *folder, Error *error);
