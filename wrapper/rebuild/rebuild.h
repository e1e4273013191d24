/* `fpcc rebuild` from start to end: sample, plan, ask, rebuild, prove. */
#pragma once

#include "rebuild/context.h"
#include "rebuild/outcome.h"
#include "rebuild/proof/workload.h"

typedef struct {
    const char *python; /* as --python gives it, or NULL */
    const StrList *names;
    const Workload *workload; /* NULL for none */
    bool only_plan;
    bool undo;
    /* Asked before any step that it has not seen yet, with the report that --plan would give. */
    bool (*confirm)(void *context, const RebuildOutcome *plan);
    void *context;
} RebuildRequest;

/* Of the context, it fills in the Python, the work directory, the probe and dpkg's list. */
void rebuild_run(RebuildContext context, const RebuildRequest *request, RebuildOutcome *outcome);
