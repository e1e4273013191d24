#include "run/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/forward.h"
#include "base/memory.h"
#include "base/process.h"

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/* fork and execvp rather than posix_spawnp, which does not run a script that lacks a #! line as a shell would. */
static pid_t start(char *const *argv, const sigset_t *mask, sighandler_t on_child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_CLOSE int failures = ends[0];
    pid_t child = fork();
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(argv[0], argv);
        fd_write_all(ends[1], &errno, sizeof errno);
        _exit(127);
    }
    int failure = errno;
    close(ends[1]);
    if (child > 0 && read(failures, &failure, sizeof failure) <= 0)
        return child;
    if (child > 0)
        process_wait(child);
    errno = failure;
    return -1;
}

bool launch_and_wait(char *const *argv, int *status, Error *error)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(FORWARDED); i++)
        sigaddset(&awaited, FORWARDED[i]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    /* If whoever started us ignores SIGCHLD, the kernel would discard the child's status. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    pid_t child = start(argv, &before, on_child);
    if (child < 0)
        error_from_errno(error, "cannot run %s", argv[0]);
    else
        *status = wait_forwarding_signals(child, &awaited);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child > 0;
}
