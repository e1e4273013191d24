#include "rebuild/step.h"

#include <errno.h>
#include <math.h>

#include "rebuild/interruption.h"

RebuildStep rebuild_step_new(RebuildKind kind, const char *name, const char *version)
{
    return (RebuildStep){
        .name = xstrdup(name), .version = xstrdup(version), .kind = kind, .gain = NAN, .estimate = NAN};
}

static bool stop(RebuildStep *step, RebuildStatus status, Obstacle cause, char *reason)
{
    free(step->reason);
    step->reason = reason;
    step->status = status;
    step->cause = cause;
    return false;
}

bool rebuild_step_hold(RebuildStep *step, Obstacle cause, const char *format, ...)
{
    return stop(step, REBUILD_HELD, cause, FORMAT_ARGUMENTS(format));
}

bool rebuild_step_fail(RebuildStep *step, Obstacle cause, const char *format, ...)
{
    return stop(step, REBUILD_FAILED, cause, FORMAT_ARGUMENTS(format));
}

bool rebuild_step_fail_by(RebuildStep *step, const Error *error)
{
    if (interruption())
        return rebuild_step_fail(step, OBSTACLE_INTERRUPTED, "it was interrupted");
    bool is_full = error->system_errno == ENOSPC || error->system_errno == EDQUOT;
    return rebuild_step_fail(step, is_full ? OBSTACLE_NO_SPACE : OBSTACLE_ERROR, "%s", error->message);
}

bool rebuild_step_resume(RebuildStep *step)
{
    if (interruption())
        return false;
    stop(step, REBUILD_PLANNED, OBSTACLE_NONE, NULL);
    strlist_free(&step->excerpt);
    return true;
}

void differences_add(StrList *differences, const char *subject, const char *verb, const StrList *names)
{
    AUTO_FREE char *some = strlist_some(names);
    if (names->count)
        strlist_add_owned(differences, xasprintf("%s%s%s %s", subject, *subject ? " " : "", verb, some));
}

const char *rebuild_kind_name(RebuildKind kind)
{
    static const char *const names[] = {"distribution", "system", "interpreter", "library", "conda"};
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
    strlist_free(&step->notes);
    strlist_free(&step->excerpt);
    lack_free(&step->lack);
    *step = (RebuildStep){0};
}

void rebuild_steps_free(RebuildSteps *steps)
{
    VECTOR_EACH (step, steps)
        rebuild_step_free(step);
    vector_free(steps);
}
