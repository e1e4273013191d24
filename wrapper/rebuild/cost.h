/* How long a build will take here: from the size of its code, and from what this machine's earlier builds took. */
#pragma once

#include "rebuild/unit.h"

/* The CPU time of compiling these binaries on a typical machine, unless the recipe of that name says. */
double cost_of_files(const Config *config, const char *name, const StrList *files);

/* Wall time in seconds, from the unit's `cpu_seconds`. */
double cost_estimate(const RebuildUnit *unit);
void cost_record(const RebuildUnit *unit, double seconds);
