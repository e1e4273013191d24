/* A conda package as a file. These return NULL or false with the step ended. */
#pragma once

#include <jansson.h>

#include "rebuild/unit.h"

/* Into a folder of the unit's with that name, which it returns. */
char *conda_unpack(RebuildUnit *unit, const char *archive, const char *name);

/* Writes `prefix` into an unpacked binary wherever its build has left a placeholder, as an installer does. */
bool conda_relocate(RebuildUnit *unit, const char *unpacked, const json_t *paths, const char *name, const char *prefix);
