#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define CAPTURE_LIMIT ((size_t)256 << 20)

bool process_capture(char *const *argv, char *const *environment, StrBuf *output, int *status, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(error, "cannot run %s", argv[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int failure = posix_spawnp(&child, argv[0], &actions, NULL, argv, environment ? environment : environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    bool collected = !failure && fd_read_all(ends[0], CAPTURE_LIMIT, output, error);
    close(ends[0]);
    if (failure) {
        errno = failure;
        return error_from_errno(error, "cannot run %s", argv[0]);
    }
    *status = process_wait(child);
    return collected || error_prefix(error, "the output of %s", argv[0]);
}

int process_wait(pid_t pid)
{
    int status;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return -1;
    return status;
}

void process_exit_like(int status)
{
    fflush(NULL);
    if (!WIFSIGNALED(status))
        _exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    /* The child's core dump is the useful one; ours would overwrite it. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}
