/* Which running processes still have the files that a rebuild has replaced. */
#pragma once

#include "proc/task.h"
#include "rebuild/outcome.h"

/* Every process is looked at for an environment's files, and only those `named` for the system's. */
void restarts_find(RebuildOutcome *outcome, const PidList *named);
