/* One `fpcc run`: its private directory, its log, and the environment that leads compiles there. */
#pragma once

#include "run/environment.h"

typedef struct {
    char *directory;
    char *log;
    char *outer_log; /* of the `fpcc run` that this one runs under, or NULL */
} RunSession;

/* Makes the directory and puts `environment` into this process's own. End the session even on failure. */
bool run_session_begin(RunSession *session, const BuildEnvironment *environment, Error *error);

/* Hands the log on to an outer run, and removes the directory. */
void run_session_end(RunSession *session);
