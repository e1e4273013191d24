/* Starting a compiler: in this process's place, or below a keeper that leaves nothing of it behind. */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* Becomes the program at the path argv[0]. If that fails, says why and exits as a shell would. */
_Noreturn void launch_in_place(char *const *argv);

/* The signals that end a compile, and SIGCHLD. */
void launch_signals(sigset_t *signals);

/*
 * Starts the program with these as its standard output and error, and `mask` as its signal mask. The caller must have
 * launch_signals blocked. Returns the process to signal and to wait for, which ends as the program did; or -1.
 */
pid_t launch_kept(char *const *argv, int output, int errors, const sigset_t *mask);
