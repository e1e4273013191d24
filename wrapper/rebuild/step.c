#include "rebuild/step.h"

#include <math.h>

RebuildStep rebuild_step_new(RebuildKind kind, const char *name, const char *version)
{
    return (RebuildStep){.name = xstrdup(name), .version = xstrdup(version), .kind = kind, .gain = NAN};
}

bool rebuild_step_stop(RebuildStep *step, RebuildStatus status, const char *format, ...)
{
    char *reason = FORMAT_ARGUMENTS(format);
    free(step->reason);
    step->reason = reason;
    step->status = status;
    return false;
}

const char *rebuild_kind_name(RebuildKind kind)
{
    static const char *const names[] = {"distribution", "system", "interpreter"};
    return names[kind];
}

const char *rebuild_status_name(RebuildStatus status)
{
    static const char *const names[] = {"planned", "installed", "held", "failed", "undone"};
    return names[status];
}

void rebuild_step_free(RebuildStep *step)
{
    free(step->name);
    free(step->version);
    free(step->reason);
    free(step->wheel);
    free(step->log);
    free(step->fix);
    strlist_free(&step->files);
    strlist_free(&step->differences);
    strlist_free(&step->excerpt);
    *step = (RebuildStep){0};
}

void rebuild_steps_free(RebuildSteps *steps)
{
    VECTOR_EACH (step, steps)
        rebuild_step_free(step);
    vector_free(steps);
}
