/* The way into a build by conda-build or rattler-build, however that is started. shims/conda.c does the rest. */
#pragma once

#include "base/environment.h"
#include "base/error.h"

/* Adds a directory for PATH, in which only a process in such a build's work directory finds a program. */
bool conda_entrance(const Environment *environment, StrList *directories, Error *error);
