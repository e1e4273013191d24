/* What the units that swap files of an installed wheel have in common. */
#pragma once

#include "rebuild/installed.h"
#include "rebuild/placements/swap/journal.h"
#include "rebuild/unit.h"

/* These return false with the step ended. */
bool in_wheel_list(RebuildUnit *unit, InstalledFiles *files);

/* Whether a native file is not the one that was installed. `stock` is that one, where it is at hand, or NULL. */
bool in_wheel_was_replaced(const InstalledFile *file, const char *stock);

/*
 * Adds the pair, after giving the rebuilt copy the original's search path and, for the libraries that the wheel
 * bundles, their names there. So a module that was linked against any library of the same interface runs on the wheel's
 * own.
 */
bool in_wheel_pair(RebuildUnit *unit, const InstalledFiles *files, const InstalledFile *file, const char *rebuilt);

/* Asks for every module and library of the distribution, and for the features that its recipe lists. */
void in_wheel_ask(RebuildUnit *unit, const InstalledFiles *files);

/* As a kind's `record`. */
MUST_USE bool in_wheel_record(RebuildUnit *unit, Journal *journal, Error *error);
