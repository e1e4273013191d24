#include "launch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/strlist.h"
#include "policy/response.h"
#include "say.h"

/* Tells the keeper that the shim was killed outright. */
#define SIGNAL_ORPHANED SIGRTMIN

/* A line that just fitted when the build gave it may not fit with what fpcc adds. */
static void exec_with_response_file(char *const *argv)
{
    size_t programs = 1;
    while (argv[programs] && argv[programs][0] != '-' && programs < 2)
        programs++;
    AUTO_FREE char *text = response_join(argv + programs);
    int fd = memfd_create("arguments", 0);
    if (fd < 0 || !fd_write_all(fd, text, strlen(text)))
        return;
    AUTO_STRLIST shorter = {0};
    for (size_t i = 0; i < programs; i++)
        strlist_add(&shorter, argv[i]);
    strlist_add_owned(&shorter, xasprintf("@/proc/self/fd/%d", fd));
    execvp(shorter.items[0], shorter.items);
}

void launch_in_place(char *const *argv)
{
    /* Unlike execv, this also runs a script that has no #! line. */
    execvp(argv[0], argv);
    if (errno == E2BIG)
        exec_with_response_file(argv);
    int cause = errno;
    say_error("cannot run %s: %s", argv[0], strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

void launch_signals(sigset_t *signals)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD};
    sigemptyset(signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(signals, numbers[i]);
}

/* A killed driver leaves cc1 running. Orphans come to the keeper; a server that left the process group is spared. */
static void end_orphans(void)
{
    AUTO_FREE char *path = xasprintf("/proc/self/task/%d/children", (int)getpid());
    for (bool found = true; found;) {
        found = false;
        AUTO_STRBUF text = {0};
        AUTO_STRLIST children = {0};
        file_read(path, 1 << 20, &text, NULL);
        strlist_add_split(&children, strbuf_text(&text), " \n");
        for (size_t i = 0; i < children.count; i++) {
            pid_t child = (pid_t)strtol(children.items[i], NULL, 10);
            if (child > 0 && getpgid(child) == getpgrp() && kill(child, SIGKILL) == 0) {
                process_wait(child);
                found = true;
            }
        }
    }
}

static pid_t start_program(char *const *argv, const sigset_t *mask)
{
    /* The keeper has one thread and no signal handler, and uses its heap again only to end. */
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // NOLINT(clang-analyzer-unix.Vfork)
        sigprocmask(SIG_SETMASK, mask, NULL);
        launch_in_place(argv);
    }
    return child;
}

static _Noreturn void keep(char *const *argv, pid_t shim, const sigset_t *mask)
{
    sigset_t signals;
    launch_signals(&signals);
    sigaddset(&signals, SIGNAL_ORPHANED);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGNAL_ORPHANED);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (getppid() != shim)
        _exit(1);
    pid_t child = start_program(argv, mask);
    if (child < 0) {
        say_error("cannot run %s: %s", argv[0], strerror(errno));
        _exit(126);
    }

    bool signalled = false;
    int status = 0;
    for (int number; (number = sigwaitinfo(&signals, NULL)) != SIGCHLD || waitpid(child, &status, WNOHANG) == 0;) {
        if (number > 0 && number != SIGCHLD) {
            kill(child, number == SIGNAL_ORPHANED ? SIGKILL : number);
            signalled = true;
        }
    }
    if (signalled || WIFSIGNALED(status))
        end_orphans();
    process_exit_like(status);
}

pid_t launch_kept(char *const *argv, int output, int errors, const sigset_t *mask)
{
    pid_t shim = getpid();
    pid_t keeper = fork();
    if (keeper != 0)
        return keeper;
    if (output != STDOUT_FILENO)
        dup2(output, STDOUT_FILENO);
    if (errors != STDERR_FILENO)
        dup2(errors, STDERR_FILENO);
    keep(argv, shim, mask);
}
