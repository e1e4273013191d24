/* The environment under which every compile of a build goes through the shim: what `run` sets and `env` prints. */
#pragma once

#include "config/config.h"
#include "python/interpreter.h"
#include "run/variables.h"

typedef struct {
    char *names_directory; /* goes first on PATH */
    Variables variables;
    StrList notes; /* where the build may get past fpcc all the same */
    bool has_python;
    Interpreter python;
} BuildEnvironment;

/* `command` is empty for `fpcc env`. Free the result even on failure. */
bool environment_prepare(BuildEnvironment *environment, const Config *config, const StrList *command, Error *error);

void environment_free(BuildEnvironment *environment);
#define AUTO_ENVIRONMENT AUTO(environment_free) BuildEnvironment
