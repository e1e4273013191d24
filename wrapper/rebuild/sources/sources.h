/* The kinds of source, as units that mend an installed file. package/source.h says which one a file has. */
#pragma once

#include "rebuild/unit.h"

/* Its files are for the caller to add, here and below. */
RebuildUnit *distribution_unit(const RebuildContext *context, const Distribution *installed, const Package *package);

/* For a library that the distribution bundles at `path`. */
RebuildUnit *library_unit(const RebuildContext *context, const Distribution *installed, const char *path);

/* For a file whose route needs --system. `path` has its links resolved. NULL, with the reason, if it cannot be had. */
RebuildUnit *debian_unit(const RebuildContext *context, const char *path, Error *error);
RebuildUnit *pyenv_unit(const RebuildContext *context, const char *path, Error *error);

/* The conda environment that this Python is of, unless it runs in a venv; or NULL. */
char *conda_prefix_to_change(const Interpreter *python);

/* For the package there that has this name or this file, with all its native files. NULL if there is none. */
RebuildUnit *conda_unit(const RebuildContext *context, const char *name);
