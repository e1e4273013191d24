/* One long command of a rebuild, with its output in a log. */
#pragma once

#include "rebuild/context.h"
#include "rebuild/step.h"

typedef struct {
    char *const *argv;
    const Environment *environment;
    const char *activity; /* for progress and the reason: "the build", "fetching the source" */
    double limit;         /* unless 0, it is ended after so many seconds. Not with `compiles` */
    bool compiles;        /* run it as `fpcc run` does */
} BuildCommand;

/* The user's variables as build_environment_clean leaves them. `directory` is NULL for the current one. */
Environment build_environment(const char *directory);

/*
 * Appends the output to the step's log, which it makes at first, and adds the time to its `seconds`. If the command
 * fails, so does the step: with the reason, the lines that matter, and the lack if they show one.
 */
bool build_run(const RebuildContext *context, const BuildCommand *build, RebuildStep *step);

/* Since a reading of time_now. */
double seconds_since(uint64_t start);
