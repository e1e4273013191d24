/* Running the build itself. */
#pragma once

#include "base/error.h"

/*
 * Runs `argv`, looked up on PATH, and gives its waitpid status. Signals that ask fpcc to stop go on to it instead.
 * False if it could not be started.
 */
bool launch_and_wait(char *const *argv, int *status, Error *error);
