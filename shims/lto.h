/* With link-time optimisation, a source that cannot have frame pointers fails only when it is linked. */
#pragma once

#include "attempt.h"
#include "job.h"

/* If that is why this link failed: the cause, and the `skip` line that cures it. Else NULL. */
char *lto_advice(const Job *job, const Attempt *failed);
