/* A command with several sources, taken apart so that one which cannot have frame pointers costs the rest nothing. */
#pragma once

#include "job.h"

bool split_is_possible(const CommandLine *line);

/* Compiles each source as a job of its own, then links if the command does. Returns a status as from waitpid. */
int split_and_compile(const Job *job);
