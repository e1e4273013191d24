/* Whether a source is that of an installed distribution, without running any of it. */
#pragma once

#include "rebuild/installed.h"
#include "rebuild/sources/tree.h"

/*
 * Holds the step unless the names agree and every file that both have is equal. With `needs_evidence`, nothing else
 * vouches for it, so it must also describe itself as the installed one does, and have its Python files.
 */
bool source_is_same(RebuildUnit *unit, const InstalledFiles *files, const SourceTree *tree, bool needs_evidence);

/* For a user's directory: adds a difference if compiled sources there are younger than the installed machine code. */
void source_add_later_edits(RebuildUnit *unit, const char *directory);
