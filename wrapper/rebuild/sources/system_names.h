/* From what a user calls something of the system's to its files. */
#pragma once

#include "rebuild/context.h"

/* For a path, a soname, a binary or source package, or "python". Their links are resolved. Uses no network. */
MUST_USE bool system_files_named(const RebuildContext *context, const char *name, StrList *files, Error *error);
