/* One `fpcc run`: its private directory, its log, and the environment that leads compiles there. */
#pragma once

#include "run/environment.h"

typedef struct {
    char *directory;
    char *log;
    char *outer_log; /* of the `fpcc run` that this one runs under, or NULL */
} Session;

/* Makes the directory and puts `environment` into this process's own. End the session even on failure. */
bool session_begin(Session *session, const BuildEnvironment *environment, Error *error);

/* Hands the log on to an outer run, and removes the directory. */
void session_end(Session *session);
