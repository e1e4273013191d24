/* One command for all that the steps lack. */
#pragma once

#include "rebuild/unit.h"

/*
 * Gives each step that lacks something its `fix`, and returns one for them all, or NULL. Where apt would upgrade a
 * package that is to be rebuilt, they keep it at its version, whose source may be the only one that is served; or the
 * step's notes say that they cannot.
 */
char *prerequisites_fix(const RebuildUnits *units);
