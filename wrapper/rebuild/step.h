/* One thing to rebuild, and what became of it. */
#pragma once

#include "package/needs.h"
#include "package/source.h"

typedef enum { REBUILD_DISTRIBUTION, REBUILD_SYSTEM, REBUILD_INTERPRETER, REBUILD_LIBRARY, REBUILD_CONDA } RebuildKind;
typedef enum { REBUILD_PLANNED, REBUILD_INSTALLED, REBUILD_HELD, REBUILD_FAILED, REBUILD_UNDONE } RebuildStatus;

typedef struct {
    char *name;
    char *version;
    RebuildKind kind;
    RebuildStatus status;
    Obstacle cause;
    char *reason;        /* the cause in words, or NULL */
    StrList files;       /* the installed binaries that it is meant to mend */
    double gain;         /* forecast, in points of complete stacks; NAN without a workload */
    double estimate;     /* of the build's wall time in seconds, or NAN */
    StrList differences; /* from the original, each a phrase: "lacks the module lxml.etree" */
    StrList notes;       /* what a user should know, and is no reason to hold it */
    char *wheel;         /* the kept wheel or .deb, or NULL */
    bool compiled;       /* false if a kept build was used */
    double seconds;      /* that its commands took */
    char *log;           /* the path of their output, or NULL */
    StrList excerpt;     /* the lines of that output that say why it failed */
    Lack lack;
    char *fix; /* a shell command that supplies the lack, or NULL */
} RebuildStep;

typedef VECTOR(RebuildStep) RebuildSteps;

/* A planned step without a gain. Copies its strings. */
RebuildStep rebuild_step_new(RebuildKind kind, const char *name, const char *version);

/* These end the step, and return false. One that is held needs a decision of the user's; one that failed, a repair. */
bool rebuild_step_hold(RebuildStep *step, Obstacle cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool rebuild_step_fail(RebuildStep *step, Obstacle cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool rebuild_step_fail_by(RebuildStep *step, const Error *error);

/* Takes that back, so that another way can be tried. False if fpcc was asked to stop. */
bool rebuild_step_resume(RebuildStep *step);

/* Adds "`subject` `verb` a, b and c", unless there are no names. */
void differences_add(StrList *differences, const char *subject, const char *verb, const StrList *names);

static inline bool rebuild_kind_is_overlaid(RebuildKind kind)
{
    return kind == REBUILD_SYSTEM || kind == REBUILD_INTERPRETER;
}

/* As in the JSON report. */
const char *rebuild_kind_name(RebuildKind kind);
const char *rebuild_status_name(RebuildStatus status);

void rebuild_step_free(RebuildStep *step);
void rebuild_steps_free(RebuildSteps *steps);
