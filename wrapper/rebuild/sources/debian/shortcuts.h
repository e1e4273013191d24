/* Ways to build only a part of a source package, where the whole takes far longer. Each has a file in shortcuts/. */
#pragma once

#include "rebuild/sources/debian/installed.h"
#include "rebuild/unit.h"

typedef struct {
    const char *source;   /* a pattern for the source package's name */
    const char *packages; /* one for the binary packages whose machine code it makes */
    const char *sign;     /* what debian/rules must say, for the makefile to fit them */
    const char *makefile; /* read after debian/rules. Its target lists what it has made in the file fpcc-made */
    const char *target;
    bool makes_debs; /* and no such list */
} Shortcut;

/* The shortest that gives all that the unit is to give, or NULL. `rules` is their text, or NULL until they are fetched.
 */
const Shortcut *shortcut_for(const RebuildUnit *unit, const char *rules);

/* Ends the step if there is none, and the package is one that fpcc does not build whole. */
bool shortcut_demand(RebuildUnit *unit, const char *rules);

/* After its build in `tree`: puts each file under `root`, where the installed one of its name is. */
MUST_USE bool shortcut_collect(const Shortcut *shortcut, const RebuildUnit *unit, const DebianInstalled *installed,
                               const char *tree, const char *root, Error *error);
