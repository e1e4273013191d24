/* With link-time optimisation, assembly that needs the frame register fails at the link, too late for a fallback. */
#pragma once

#include "attempt.h"
#include "job.h"

/* Whether this compile gets frame flags, and leaves the making of code to a later link. */
bool lto_defers_errors(const Job *job);

/* Makes the source's code now, as a trial: why it cannot have frame pointers, or NULL. */
const char *lto_objection(const Job *job, const CompileInput *source);

/* For a link that failed in this way all the same: what the user can do. Else NULL. */
char *lto_advice(const Job *job, const Attempt *failed);
