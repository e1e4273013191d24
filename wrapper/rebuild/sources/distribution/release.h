/* How a project builds the wheels that it releases, from its source and its recipe. */
#pragma once

#include "rebuild/unit.h"

typedef struct {
    StrList settings;  /* KEY=VALUE for the build backend */
    StrList variables; /* NAME=VALUE */
} ReleaseSettings;

/* Those of its [tool.cibuildwheel] count only if the installed wheel is a released one. A recipe's come after them. */
ReleaseSettings release_settings(const RebuildUnit *unit, const char *root);
void release_settings_free(ReleaseSettings *release);

/* Adds each of the user's variables that the source's build scripts name, since that may be a switch of its own. */
void release_describe_switches(const char *root, const Environment *environment, StrBuf *inputs);

/* Adds the version of Rust if the source has any, and notes the lack if it asks for a later one. */
void release_check_rust(RebuildUnit *unit, const char *root, StrBuf *inputs);
