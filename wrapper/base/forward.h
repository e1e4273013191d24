/* Waiting for a child while standing in for it towards whoever sends signals. */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* Returns the child's waitpid status. `blocked` must be blocked and hold SIGCHLD; the others go on to the child. */
int wait_forwarding_signals(pid_t child, const sigset_t *blocked);
