/* The `verify` setting: each linked output goes through the checker. */
#pragma once

#include "job.h"

/* After a link that succeeded and was recorded as `link`. Returns its final status, as from waitpid. */
int verify_output(const Job *job, const BuildRecord *link);
