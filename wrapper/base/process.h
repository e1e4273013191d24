/* Short-lived helper programs, and ending the way a child ended. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"

/*
 * Runs `argv` (looked up on PATH) with no input and collects its standard output; its standard error is dropped.
 * `environment` is NULL for ours. False if it could not be started; otherwise `status` is as from waitpid.
 */
bool process_capture(char *const *argv, char *const *environment, StrBuf *output, int *status, Error *error);

/* waitpid that carries on after signals. Returns the status, or -1. */
int process_wait(pid_t pid);

/* Exits with a child's status, or dies by its signal. */
_Noreturn void process_exit_like(int status);
