/* What the sources of the system's files have in common. */
#pragma once

#include "rebuild/unit.h"

/* A unit for the overlay. NULL, with the reason, if `path` is nothing that can go there; `source` is then freed. */
RebuildUnit *system_unit(const RebuildContext *context, const SourceKind *kind, void *source, const char *name,
                         const char *version, const char *path, Error *error);

/* With the system's own PATH, and none of the user's compilers or search paths. */
Environment system_environment(const char *directory);

/*
 * Pairs each installed library that has a copy in `tree`, which stands for the root directory, and the programs that
 * were asked for. Fails the step if one of its own files has no copy.
 */
bool system_pair(RebuildUnit *unit, const StrList *installed, const char *tree);
