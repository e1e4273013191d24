/*
 * The one supervisor of children, and fpcc's one policy on signals:
 *
 * - A child starts with the signal mask and the ignored signals that fpcc was given, except SIGCHLD. That goes back to
 *   its default for both, since the kernel throws away the status of a child whose parent ignores it.
 * - While fpcc stands in for a child, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1 and SIGUSR2 go on to the child instead
 *   of ending fpcc. A key's signal is not sent again to a child that had it from the terminal.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"

/* For a standard stream, in place of a descriptor. */
enum { CHILD_INHERITS = 0, CHILD_DEV_NULL = -1 };

/* All but `argv` may be left zero. */
typedef struct {
    char *const *argv;        /* looked up on the child's own PATH, from the child's directory */
    char *const *environment; /* NULL for ours */
    const char *directory;    /* NULL for ours */
    int input, output, errors;
    bool own_group; /* signals go to all of its process group; it cannot read the terminal */
    bool kept;      /* if it is signalled, or fpcc is killed outright, nothing that it started is left running */
    bool held;      /* it does not exec before child_release */
    bool helper;    /* fpcc does not stand in for it, so any thread may run one at any time */
    /* Used in place of execvp. It reports a failure itself, and never returns. */
    void (*exec)(char *const *argv);
} ChildSpec;

typedef struct {
    pid_t pid;   /* 0 if there are only signals to take */
    int signals; /* readable when child_take_signals has something to do; -1 for a helper */
    bool ended;
    int status;       /* as from waitpid, once it has ended */
    int interruption; /* the last signal that asked fpcc to stop, or 0; one that fpcc ignores does not count */

    sigset_t old_mask;
    int channel; /* a held child waits on it; any answers with the errno of a failed exec */
    bool own_group;
} Child;

/* What to do while waiting. All may be left zero. */
typedef struct {
    struct {
        int fd;
        StrBuf *into; /* NULL if unused */
    } streams[2];     /* read until the child ends, not until they do: a server that it started may hold them */
    void (*tick)(void *context);
    void *context;
    int tick_milliseconds;
} ChildWatch;

/* Start, wait and finish. False if it could not be started; otherwise `child` says how it ended. */
bool child_run(Child *child, const ChildSpec *spec, const ChildWatch *watch, Error *error);

/* After success, end with child_finish. That a held child cannot exec shows only there. */
bool child_start(Child *child, const ChildSpec *spec, Error *error);

/* The same signals with no child to pass them to, for watching a process that is not ours. */
bool child_catch_signals(Child *child, Error *error);

void child_release(Child *child);

/* Passes on the signals that have come, without waiting. Returns the last of them, ignored or not, or 0. */
int child_take_signals(Child *child);

/* Returns when the child has ended. `watch` may be NULL. */
void child_wait(Child *child, const ChildWatch *watch);

/* Waits if need be, and gives the signals back. A child that is still held ends. Returns the errno of its exec, or 0.
 */
int child_finish(Child *child);

bool signal_is_ignored(int number);

/* The status that waitpid gives for a child that exits with `code`. */
static inline int status_of_exit(int code)
{
    return code << 8;
}

/* Exits with a child's status, or dies by its signal. */
_Noreturn void process_exit_like(int status);
